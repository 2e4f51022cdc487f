version: "3.1"
nlu:
- intent: greet
  examples: |
    - hi
    - hello
    - hey there
    - good morning
    - good evening
- intent: bye
  examples: |
    - bye
    - goodbye
    - see you later
    - good night
- intent: affirm
  examples: |
    - yes
    - yeah
    - sure
    - that is right
    - ok
- intent: deny
  examples: |
    - no
    - nope
    - not really
    - that is wrong
    - no thanks
- intent: thank
  examples: |
    - thanks
    - thank you
    - cheers
- intent: order_pizza
  examples: |
    - I want a [large](size) [pepperoni](topping) pizza
    - one [small](size) [mushroom](topping) pizza please
    - can I get a [medium](size) pizza with [ham](topping)
    - order a pizza with [extra cheese](topping)
    - I would like a [large](size) pizza
    - get me a [small](size) [tuna](topping) pizza
    - a [veggie](topping) pizza
- intent: order_status
  examples: |
    - where is my order
    - how long until it gets here
    - is my pizza on its way
    - track my delivery
    - has the driver left yet
- intent: cancel_order
  examples: |
    - cancel my order
    - I do not want the pizza any more
    - stop the delivery
    - please cancel it
- intent: opening_hours
  examples: |
    - when do you open
    - are you open on [Sunday](day)
    - what time do you close [today](day)
    - opening hours for [Monday](day)
    - until when can I order
- intent: human
  examples: |
    - let me talk to a person
