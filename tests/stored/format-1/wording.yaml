# Phrases from the dialogues of taught, the most common first. Labels miss things, so read them,
# and remove any that says more or less than its acts.
format: 1
use: whole_turns

user:
  "bye() + thank()":  # 12 seen
    - "Many thanks. Goodbye."
  "request(tiny.phone)":  # 8 seen
    - "What is the phone number?"
  "inform(tiny.area) + want(tiny.find)":  # 7 seen
    - "Could you suggest a tiny located in the {area}?"
  "inform(tiny.price)":  # 3 seen
    - "It should be in the {price} price range."
  "inform(tiny.name) + want(tiny.find)":  # 2 seen
    - "Do you know of a tiny called {name}?"
  "inform(tiny.price) + want(tiny.find)":  # 2 seen
    - "I'm looking for a {price} tiny."
  "inform(tiny.price=dontcare)":  # 2 seen
    - "I'm flexible."
  "inform(tiny.area) + inform(tiny.price)":  # 1 seen
    - "Actually, somewhere in the {area}. I was thinking of the {price} price range."
  "inform(tiny.area)":  # 1 seen
    - "Can you try the {area}?"
  "inform(tiny.area) + inform(tiny.price) + want(tiny.find)":  # 1 seen
    - "I'd like to find a {price} tiny in the {area}."
  "reqalts(tiny)":  # 1 seen
    - "Could you suggest a different one?"
  "affirm(tiny.area) + inform(tiny.price)":  # 1 seen
    - "That's right, somewhere in the {area}. {price}, if possible."
  "inform(tiny.area=dontcare)":  # 1 seen
    - "I'm not fussy about the area."
system:
  "bye()":  # 12 seen
    - "Take care, goodbye."
  "inform(tiny.phone)":  # 5 seen
    - "Its telephone number is {phone}."
  "inform(tiny.area) + offer(tiny.name)":  # 4 seen
    - "{name} is a tiny in the {area}."
  "offer(tiny.name)":  # 3 seen
    - "How about {name}?"
  "inform(tiny.phone) + reqmore()":  # 3 seen
    - "Its phone number is {phone}. Do you need anything else?"
  "nooffer(tiny.area) + nooffer(tiny.price)":  # 2 seen
    - "Unfortunately, we don't have a {price} tiny in the {area}."
  "inform(tiny.phone) + offer(tiny.name)":  # 2 seen
    - "I found {name}. The telephone number is {phone}."
  "request(tiny.price)":  # 2 seen
    - "Which price would suit you?"
  "inform(tiny.price) + offer(tiny.name)":  # 2 seen
    - "{name} is a {price} tiny."
  "inform(tiny.price) + offer(tiny.name) + reqmore()":  # 1 seen
    - "There's {name}, which is a tiny in the {price} price range. Do you need anything else?"
  "inform(tiny.area) + inform(tiny.phone) + offer(tiny.name)":  # 1 seen
    - "There's {name}, which is a tiny in the {area}. You can call them on {phone}."
  "greet() + offer(tiny.name)":  # 1 seen
    - "Hello. How about {name}?"
  "inform(tiny.phone) + inform(tiny.price) + offer(tiny.name)":  # 1 seen
    - "How about {name}? It's a {price} tiny. Its telephone number is {phone}."
  "confirm(tiny.area) + greet() + request(tiny.price)":  # 1 seen
    - "Hello. Please confirm: the {area}? Can you tell me what price you'd like?"
  "greet() + request(tiny.area)":  # 1 seen
    - "Hi there. Which area do you need?"
  "greet() + inform(tiny.phone) + offer(tiny.name)":  # 1 seen
    - "Hi there. You might like {name}. Its phone number is {phone}."
