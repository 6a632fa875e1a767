"""A keyword bot for the cafes table, with its own wording and its own bookings.

duologue simulate --domain cafes --system examples/bots/cafe_bot.py:CafeBot --report bot.html
"""

import csv
import random
import re
from importlib.resources import files

with (files("duologue") / "domain/builtin/cafes/cafes.csv").open(encoding="utf-8") as table:
    CAFES = list(csv.DictReader(table))

NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"]
ALIASES = {
    "center|downtown": "centre",
    "harbor|waterfront|by the sea": "harbour",
    "old quarter": "old town",
    "by the river": "riverside",
    "inexpensive|(?<!my )budget(?! is)": "cheap",
    "mid-range|moderately priced": "moderate",
    "upmarket|pricey": "expensive",
    "how expensive": "price",
    "gelato": "ice cream",
    "croissants|baked goods": "pastries",
    "wi-fi": "wifi",
    "noon|midday": "12:00",
    "just me|myself": "1 person",
    "twelve": "12",
    r"one(?= (person|guest|of us|in the afternoon|o'clock|pm))": "1",
    r"(?:(?<=for )|(?<=say )|(?<=like )|(?<=about )|(?<=just )|^)one(?=[.,?]| on | at )": "1",
} | {word: str(number) for number, word in enumerate(NUMBERS, 2)}
KEYWORDS = {
    slot: sorted({cafe[slot] for cafe in CAFES}) for slot in ("area", "price", "speciality")
}
KEYWORDS["day"] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
TOPICS = {
    "phone": r"phone",
    "address": r"address",
    "closes": r"\bclos|shut|open until",
    "price": r"price|cost",
    "rating": r"rating|rated",
    "reference": r"reference",
}
FACTS = {
    "area": "It sits in the {area} part of town.",
    "price": "Prices there are {price}.",
    "speciality": "People go there for the {speciality}.",
    "rating": "Guests give it a rating of {rating}.",
    "phone": "Give them a ring on {phone}.",
    "address": "Head for {address}.",
    "closes": "The doors close at {closes}.",
}
QUESTIONS = {
    "people": "How many people should I put down?",
    "day": "And which day are you coming?",
    "time": "What time shall I pencil in?",
}


class CafeBot:
    def __init__(self):
        self.wishes, self.details, self.turned_down = {}, {}, []
        self.cafe = self.booking = None
        self.is_booking = False
        self.effects = []  # the hook: all the transactions so far

    def reply(self, text):
        text = normalised(text)
        if re.search(r"\b(good)?bye\b", text):
            return "Enjoy your visit. Bye!"
        found, topics = self.understand(text), asked_about(text)
        wishes = {slot: value for slot, value in found.items() if slot not in QUESTIONS}
        details = {slot: value for slot, value in found.items() if slot in QUESTIONS}
        for slot, value in wishes.items():
            self.note_wish(slot, value)
        self.details |= details
        wants_table = re.search(r"\b(book|reserve|table|reservation)\b", text)
        if re.search(r"another|other options|any other|what else|different|something else", text):
            return self.suggest_another()
        if self.cafe and (details or wants_table or (self.is_booking and text.startswith("yes"))):
            self.is_booking = True
            return self.book()
        answers = " ".join(self.tell(topic) for topic in topics if self.cafe)
        if wishes or not self.cafe:
            return self.suggest(topics)
        return answers or "Sorry, I didn't catch that. Could you rephrase?"

    def understand(self, text):
        named = [cafe["name"] for cafe in CAFES if cafe["name"].lower() in text]
        found = {"name": named[0]} if named else {}
        for slot, values in KEYWORDS.items():
            if said := re.findall(rf"\b({'|'.join(values)})\b", text):
                found[slot] = said[-1]
        if clause := re.search(r"[^.?!]*wifi[^.?!]*", text):
            found["wifi"] = (
                "no" if re.search(r"(without|\bnot?|n't)\b[a-z ]* wifi", clause[0]) else "yes"
            )
        if time := re.search(r"\b(\d\d?)(?::(\d\d)| ?(?=[ap]m|in the [mae]|o'clock))", text):
            hour, minutes = int(time[1]), 30 if "half past" in text else int(time[2] or 0)
            found["time"] = f"{hour + 12 * (hour < 8):02}:{minutes:02}"
            text = text.replace(time[0], "")
        if rating := re.search(r"\b[1-5]\.\d", text):
            found["rating"] = rating[0]
        elif number := re.search(r"\b\d\b", text):
            about_rating = re.search(TOPICS["rating"], text)
            found["rating" if about_rating else "people"] = number[0]
        return found

    def note_wish(self, slot, value):
        self.wishes[slot] = value

    def suits(self, cafe, slot, value):
        return float(cafe[slot]) >= float(value) if slot == "rating" else cafe[slot] == value

    def matches(self):
        return [c for c in CAFES if all(self.suits(c, *wish) for wish in self.wishes.items())]

    def suggest(self, topics=()):
        if not (matches := self.matches()):
            return "Hmm, nothing on my list matches that."
        if self.cafe not in matches:
            self.cafe = matches[0]
        return " ".join([f"You can't go wrong with {self.cafe['name']}!", *map(self.tell, topics)])

    def suggest_another(self):
        self.turned_down.append(self.cafe)
        if not (others := [cafe for cafe in self.matches() if cafe not in self.turned_down]):
            return "I'm afraid that's the only one I have."
        self.cafe = others[0]
        return f"In that case, give {self.cafe['name']} a try."

    def tell(self, topic):
        if topic == "reference":
            return f"Your booking code is {self.booking}." if self.booking else ""
        if not self.cafe[topic]:
            return f"I have no {topic} on file for it."
        return FACTS[topic].format(**self.cafe)

    def book(self):
        for slot, question in QUESTIONS.items():
            if slot not in self.details:
                return question
        made = self.reserve(dict(self.details))
        return (
            f"You're all set! I've booked {self.cafe['name']} for {made['people']} people on "
            f"{made['day'].title()} at {made['time']}. {self.tell('reference')}"
        )

    def reserve(self, details):
        amends, self.booking = (
            bool(self.booking),
            self.booking or f"LK-{random.randrange(10**4):04}",
        )
        self.effects.append(
            {
                "entity": self.cafe["name"],
                "values": details,
                "outputs": {"reference": self.booking},
                "replaces": amends,
            }
        )
        return details


def normalised(text):
    text = text.lower()
    for pattern, word in ALIASES.items():
        text = re.sub(rf"\b(?:{pattern})\b", word, text)
    return text


def asked_about(text):
    """A sentence that names a topic and gives no value is a question."""
    values = "|".join([r"\d", *KEYWORDS["price"]])
    sentences = re.split(r"(?<=[.?!]) ", text)
    questions = " ".join(each for each in sentences if not re.search(values, each))
    return [topic for topic, pattern in TOPICS.items() if re.search(pattern, questions)]
