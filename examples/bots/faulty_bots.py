"""The cafe bot, each time with one fault for the report to find.

duologue simulate --domain cafes --system examples/bots/faulty_bots.py:WrongPhone --report bot.html
"""

from cafe_bot import CAFES, FACTS, CafeBot


class WrongPhone(CafeBot):
    """Reads the phone number from the row above."""

    def tell(self, topic):
        above = CAFES[CAFES.index(self.cafe) - 1]
        if topic == "phone" and above["phone"]:
            return FACTS[topic].format(**above)
        return super().tell(topic)


class IgnoredConstraint(CafeBot):
    """Leaves the price out of its search."""

    def suits(self, cafe, slot, value):
        return slot == "price" or super().suits(cafe, slot, value)


class LostCorrection(CafeBot):
    """Keeps the first value that it hears."""

    def note_wish(self, slot, value):
        self.wishes.setdefault(slot, value)


class WrongBooking(CafeBot):
    """Confirms the right party, and books for one more."""

    def reserve(self, details):
        super().reserve(details | {"people": int(details["people"]) + 1})
        return details


class Loop(CafeBot):
    """Forgets the day as soon as it is told."""

    def book(self):
        self.details.pop("day", None)
        return super().book()
