"""What a task is, and all that tasks share. See docs/architecture.md.

`learner` is imported by name, as prediction must not load it.
"""

from jaxslu.tasks.contract import Task
from jaxslu.tasks.options import Options
from jaxslu.tasks.reader import Reader
from jaxslu.tasks.scorer import Head, Scorer
from jaxslu.tasks.tally import Guess, Mark, Tally

__all__ = ["Guess", "Head", "Mark", "Options", "Reader", "Scorer", "Tally", "Task"]
