"""The domain's name for each of the corpus's slots, which goals, acts and tables spell apart."""

from functools import cache

SERVICES = ("restaurant", "hotel", "attraction", "train", "hospital", "police", "taxi")
VENUES = SERVICES[:3]
FIND, BOOK = "find", "book"

_RENAMED = {
    "addr": "address",
    "arriveby": "arrive",
    "cartype": "car",
    "depart": "departure",
    "dest": "destination",
    "entrancefee": "fee",
    "leaveat": "leave",
    "post": "postcode",
    "pricerange": "price",
    "ref": "reference",
    "stay": "nights",
    "ticket": "fare",
    "trainid": "id",
}
_RENAMED_IN = {
    ("attraction", "price"): "fee",
    ("taxi", "type"): "car",
    ("train", "price"): "fare",
    ("train", "time"): "duration",
}


@cache
def slot_name(service: str, spelling: str) -> str:
    """
    >>> slot_name("train", "leaveAt"), slot_name("train", "Time"), slot_name("hotel", "Area")
    ('leave', 'duration', 'area')
    """
    key = spelling.lower().replace(" ", "")
    return _RENAMED_IN.get((service, key)) or _RENAMED.get(key, key)
