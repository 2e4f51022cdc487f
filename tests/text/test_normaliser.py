import dataclasses
import json
import pickle
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxslu.errors import UserError
from jaxslu.text import Normaliser, characters, rules, word_range

ENGLISH = Normaliser()

# Saved models depend on these. A change here needs a new entry in `rules.VERSIONS`.
SPOKEN = {
    "": [
        *("", " \t\n", "?!", "<s> [noise] </s>", "\u200b", "[BLANK_AUDIO]", "[Music]", "♪ ♫ 🎵"),
        *("[MUSIC PLAYING]", "[ Silence ]", "(coughs)", "[inaudible 00:01:23]", "<spoken_noise>"),
        *("(upbeat music)", "*sighs*", "[door closes]", "(speaking in foreign language)"),
        *("(door closes)", "(water running)", "[SPEAKER_00]", "%HESITATION"),
        *("(Laughter) (Applause)", "<|nospeech|>", "{breath}", "[Musik]", "（笑）", "[音楽]"),
    ],
    "play jazz": ["play [Music] jazz[Applause]", "(play jazz)", "♪ play (clears throat) jazz ♪"],
    "hello live": ["Hello (Live)", "Hello [Live]", "hello live"],
    "the sound of silence": ["(The Sound of Silence)"],
    "see note this": ["see [note: this]", "see [note](this)"],
    "f sharp c plus plus b flat": ["F# C++ B♭", "F♯, c++, B flat"],
    "press star or hash": ["press * or #"],
    "two point five billion dollars": ["$2.5bn", "$2.5B", "$2.5 bn", "$2.5 billion", "2.5bn $"],
    "ten thousand pounds": ["£10k", "£10,000"],
    "five hundred one thousand": ["500-1000"],
    "five five five zero one four seven": ["555-0147", "555 0147", "5550147"],
    "plus one eight zero zero five five five one zero zero zero": [
        *("+1 (800) 555-1000", "+1-800-555-1000", "+18005551000", "+1 800 555 1000"),
    ],
    "zero two zero seven nine four six zero nine five eight": ["020 7946 0958", "(020) 7946-0958"],
    "set it to seven thirty pm": [
        *("Set it to 7:30 PM.", "set it to seven thirty p m", "set it to 7.30p.m."),
        *("set it to 730 p. m.", "SET IT TO ７：３０ＰＭ", "set it to 07:30:00 pm"),
    ],
    "lights off": [
        *("lights\toff", "lights\xa0off", " lights  off\r\n", "lights\u2028off", "lights\x1coff"),
        *("\ufeffLi\u200bghts o\xadff", "lights-off", "“Lights—off…”", "lights_off"),
    ],
    "i d": ["i'd", "i 'd", "I’d", "i d", "I´d", "iʼd"],
    "i m": ["I'm", "i 'm", "im", "i m"],
    "don t": ["don't", "do n't", "Do  n’t", "don t", "dont"],
    "can t": ["can't", "ca n't"],
    "i am": ["I am"],
    "seven am": ["7am", "7 a m", "7 A.M.", "7:00 am", "seven a. m.", "700 am"],
    "five pm est": ["5 PM EST", "five p. m. e. s. t.", "five p m e s t"],
    "seven o clock": ["7:00", "7 o'clock", "seven oclock"],
    "seven oh five": ["7:05"],
    "fifteen hundred": ["15:00", "1500"],
    "oh nine hundred": ["0900"],
    "eight thirty eight am": ["838 am"],
    "flight eight hundred thirty eight": ["flight 838"],
    "eleven ten": ["1110"],
    "dc ten": ["dc10", "DC-10", "d c ten", "D.C. 10"],
    "cnn usa": ["c. n. n. U.S.A.", "C-N-N USA"],
    "what s a b": ["what s a b", "what's a b"],
    "twenty first": ["21st", "twenty-first"],
    "december thirteenth twenty thirty eight": ["Dec. 13, 2038", "december 13th 2038"],
    "may five pm": ["may 5 pm"],
    "two thousand five": ["2005", "2,005"],
    "nineteen oh five": ["1905"],
    "the nineties": ["the 90s", "the '90s", "the 90's"],
    "three point one four": ["3.14"],
    "point five": [".5"],
    "one point two point three": ["1.2.3"],
    "one million two hundred thousand": ["1,200,000", "1200000"],
    "nine zero two one five": ["90215"],
    "zero zero seven": ["007"],
    "two one two five five five one two one two": [
        *("212-555-1212", "2125551212", "(212) 555-1212", "212.555.1212", "212 555 1212"),
        *("(212)555-1212", "212/555-1212", "212 – 555 – 1212"),
    ],
    "minus five degrees": ["-5°", "−5 degrees"],
    "five ten": ["5-10", "5/10"],
    "one dollar": ["$1", "$1.00"],
    "five dollars fifty cents": ["$5.50"],
    "one cent": ["$0.01", "$.01"],
    "two point five million euros": ["€2.5 million", "2.5 million €"],
    "fifty percent": ["50%", "50 %"],
    "number one r and b": ["#1 R&B"],
    "okay mister bean": ["OK, Mr. Bean"],
    "play <unk> now": ["play <unk> now", "play < unk > now", "play @@UNKNOWN@@ now"],
    "beyonce": ["Beyoncé", "Beyonce\u0301", "BEYONCÉ™"],
    "nice 👍🏽 ❤ 🇩🇪": ["nice👍🏽❤\ufe0f🇩🇪"],
    "caf\ufffd \ufffd\ufffd": ["caf\ufffd \ufffd\ufffd"],
}

FRAGMENTS = [
    *"aipmtsbAI019 \t\xa0.,:-'’$%<>#é½ﬁİΣß楽ก👍\u0301\u200b\ufffd",
    *(" ", " ", "unk", "n't", "do", "may", "million", "pm", "th", "30", "00", "ok", "dont"),
    *("bn", "212", "0147", "(", ")", "*", "+", " - ", "[Music]"),
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join) | st.text(max_size=12)
LANGUAGES = st.sampled_from(["en", "en", "de", "tr"])
SEEDED = settings(max_examples=500, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "spoken"), [(text, spoken) for spoken, texts in SPOKEN.items() for text in texts]
)
def test_ways_to_write_share_one_spoken_form(text, spoken):
    assert ENGLISH.forms(text) == spoken.split()


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("  Wake me, at 7pm!", ["Wake", "me", "at", "7", "pm"]),
        ("(7:30 p. m.)", ["7:30", "7:30", "p. m."]),
        ("Taylor’s $5, 5%", ["Taylor", "s", "$5", "$5", "5", "%"]),
        ("\u200bﬁne\u200b cafe\u0301. İz", ["ﬁne", "cafe\u0301", "İz"]),
        ("\u200bﬁne day", ["ﬁne", "day"]),
    ],
)
def test_offsets_point_tightly_into_the_untouched_text(text, written):
    assert [text[word.start : word.end] for word in ENGLISH.words(text)] == written


def test_a_slot_can_end_before_a_possessive():
    assert word_range(ENGLISH.words("play taylor's songs"), 5, 11) == (1, 2)


@pytest.mark.parametrize(
    ("language", "text", "spoken"),
    [
        ("de", "Straße in München, um 7:30 & -5°", "strasse in münchen um 7 30 & -5 °"),
        ("de", "Straße STRASSE STRAẞE F#", "strasse strasse strasse f #"),
        ("de", "030/1234567, 030 1234567", "0 3 0 1 2 3 4 5 6 7 " * 2),
        ("de", "am 01.02.2024", "am 01 02 2024"),
        ("de", "im Haus, ok", "im haus ok"),
        ("fr", "L’été à Paris", "l été à paris"),
        ("tr", "IŞIK İstanbul'da", "ışık istanbul da"),
        ("el", "ΟΔΟΣ οδος", "οδος οδος"),
        ("hi", "बत्ती बंद करो।", "बत्ती बंद करो"),
        ("ar", "الساعة ٧", "الساعة 7"),
        ("ko", "불 꺼줘", "불 꺼줘"),
        ("zh-CN", "播放Adele的歌，10点。", "播 放 adele 的 歌 10 点"),
        ("ja", "ｶﾞスのメーター", "ガ ス の メ ー タ ー"),
        ("th", "ปิดไฟ", "ปิ ด ไ ฟ"),
    ],
)
@pytest.mark.parametrize("composition", ["NFC", "NFD"])
def test_other_languages(language, text, spoken, composition):
    assert Normaliser(language).forms(unicodedata.normalize(composition, text)) == spoken.split()


@SEEDED
@given(TEXTS, LANGUAGES, st.sampled_from([1, 2, 2]))
def test_shortcuts_agree_with_reading_the_whole_text_by_the_rules(text, language, version):
    normaliser = Normaliser(language, version)
    folding = normaliser.without_notes(text), language, normaliser.traits.lower
    origin = characters.origins(*folding)
    expected = [
        (form, origin[start], origin[end - 1] + 1)
        for form, start, end in rules.read(characters.fold(*folding), language == "en", version)
    ]
    assert normaliser.words(text) == expected
    assert normaliser.forms(text) == [form for form, _, _ in expected]


@SEEDED
@given(TEXTS, LANGUAGES)
def test_words_are_in_order_and_hold_no_space(text, language):
    words = Normaliser(language).words(text)
    assert all(0 <= start < end <= len(text) for _, start, end in words)
    assert all(word.form.split() == [word.form] for word in words)
    for offsets in ([word.start for word in words], [word.end for word in words]):
        assert offsets == sorted(offsets)


def test_a_huge_number_is_read_digit_by_digit():
    digits = "7" * 5000
    assert ENGLISH.forms(digits) == ENGLISH.forms(digits + "th") == ["seven"] * 5000
    assert ENGLISH.forms(f"${digits}.5") == ["seven"] * 5000 + ["point", "five", "dollars"]


def test_a_pile_of_accents_is_one_word():
    assert ENGLISH.forms("a" + "\u0301\u0323" * 50_000) == ["a"]


@pytest.mark.parametrize("tag", ["de", "de-DE", "DE_de", " de ", "deu"])
def test_language_tags_as_people_type_them(tag):
    assert Normaliser(tag) == Normaliser("de")


@pytest.mark.parametrize("tag", ["", "german", "xx", "12", "de DE", "und", "x-foo", None, False])
def test_nonsense_language_is_refused(tag):
    with pytest.raises(UserError, match=r"data\.language"):
        Normaliser(tag)


def test_is_frozen_and_survives_json_and_pickle():
    german = Normaliser("de-DE")
    assert Normaliser.from_json(json.loads(json.dumps(german.to_json()))) == german
    assert pickle.loads(pickle.dumps(german)) == german
    with pytest.raises(dataclasses.FrozenInstanceError):
        german.language = "en"


@pytest.mark.parametrize(
    ("language", "text", "spoken"),
    [
        (
            "en",
            "[Music] F# [inaudible] ♪ [noise] $2.5bn",
            "music f <unk> ♪ two point five dollars bn",
        ),
        ("en", "(212) 555", "two hundred twelve five hundred fifty five"),
        ("de", "Straße 212-555-0147", "straße 212 555 0147"),
    ],
)
def test_a_saved_model_keeps_its_rules(language, text, spoken):
    saved = Normaliser.from_json({"language": language, "version": 1})
    assert saved.forms(text) == spoken.split()


def test_forms_in_their_written_case():
    text = "Play BEYONCÉ's Straße on T.V., OK, Dec. 3"
    assert " ".join(ENGLISH.cased(text)) == "Play BEYONCE s Straße on TV Okay December third"


def test_newer_rules_are_refused():
    with pytest.raises(UserError, match="upgrade jaxslu"):
        Normaliser.from_json({"language": "en", "version": rules.VERSION + 1})


def test_threads_share_a_normaliser():
    texts = [f"Café {number}, at 7pm" for number in range(3000, 3300)]
    with ThreadPoolExecutor(4) as pool:
        forms = list(pool.map(ENGLISH.forms, texts))
    assert forms == [[word[0] for word in rules.read(text.lower(), True, 2)] for text in texts]


def test_plain_text_loads_no_library():
    code = (
        "import sys, jaxslu.text; jaxslu.text.Normaliser().words('lights off');"
        "print({'jax', 'numpy', 'regex', 'rapidfuzz', 'unicode_rbnf'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
