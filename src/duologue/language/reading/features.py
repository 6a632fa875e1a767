"""Whether a feature, such as parking, is said to be there."""

from itertools import dropwhile, takewhile

from duologue.domain.acts import UNKNOWN
from duologue.language.reading.clauses import Clause, Mention
from duologue.language.reading.english import any_of

_YESES = any_of("y 1 available included allowed accepted offered provided permitted free")
_AFTER_A_FEATURE = any_of(
    ". is are available on site should be included currently offered at for allowed access"
)
_SEPARATORS = frozenset((":", "=", "-", "--", "\u2013", "\u2014"))
_NOES = any_of("n none 0 nil absent excluded prohibited forbidden")
_AFFIRMING = frozenset(("has", "offers", "does", "do", "includes", "that", "which", "is", "there"))
_DENYING = frozenset(("not", "no", "full", "lack"))
_ANNOUNCING = any_of(". note be feel enjoy know remember keep")
_CHARGES = any_of("cost costs charge charges fee fees surcharge")
_ADDED = any_of("any extra additional added further hidden separate")


def waives_charge(clause: Clause, denial: Mention) -> bool:
    """Whether it denies only a charge, as in "parking at no extra cost"."""
    following = dropwhile(_ADDED.__contains__, clause.keys[denial.end : denial.end + 3])
    return clause.keys[denial.end - 1] in ("no", "without") and next(following, "") in _CHARGES


def polarity(clause: Clause, place: int) -> str:
    """Yes, no or unknown, for the mention of a feature such as "parking"."""
    mentions, mention = clause.mentions, clause.mentions[place]
    reached, labelled = mention.end, is_labelled(clause, mention)
    following = clause.key(reached + (labelled or clause.key(reached) in ("is", "are")))
    out_of = (clause.key(mention.start - 2), clause.before(mention)) == ("out", "of")
    if out_of or "lacking" in mention.meaning.tags or following in _NOES:
        return "no"
    for later in mentions[place + 1 : place + 6]:
        if labelled and later.start == mention.end:
            continue
        tags = later.meaning.tags
        if later.meaning.is_name and clause.key(later.start - 1) in ("of", "at", "for"):
            reached = later.end
            continue
        if "comma" in tags or not _AFTER_A_FEATURE.issuperset(clause.keys[reached : later.start]):
            break
        if "unknown" in tags:
            return UNKNOWN
        if not _DENYING.isdisjoint(tags) and ("none" not in tags or later.start > mention.end):
            if waives_charge(clause, later):
                break
            return "no"
        if "yes" in tags and "is" not in clause.keys[mention.end : later.start]:
            return "yes"
    if clause.key(mention.end) == "free" and clause.parts[2 * mention.end] == "-":
        return "no"
    for earlier in reversed(mentions[max(place - 8, 0) : place]):
        tags, between = earlier.meaning.tags, clause.keys[earlier.end : mention.start]
        if "comma" in tags and "or" not in between:
            break
        if "unknown" in tags:
            return UNKNOWN
        if "not" in tags or "lack" in tags or "instead" in tags:
            denied = _reaches(earlier, between) and not waives_charge(clause, earlier)
            return "no" if denied else "yes"
    return "yes"


def is_labelled(clause: Clause, mention: Mention) -> bool:
    """Whether its value follows, as in "Parking: no". After other words, a dash is only a pause."""
    mark = clause.text(mention.end, mention.end + 1)
    return mark in _SEPARATORS and (mark in ":=" or not clause.before(mention))


def is_affirmed(clause: Clause, place: int) -> bool:
    """Whether the words beside it are known not to deny it, unlike "bring your own lunch"."""
    mention = clause.mentions[place]
    if is_labelled(clause, mention):
        yeses = (each.start for each in clause.tagged("yes"))
        return clause.key(mention.end + 1) in _YESES or mention.end + 1 in yeses
    earlier = clause.mentions[max(place - 8, 0) : place]
    if any("not" in each.meaning.tags and not waives_charge(clause, each) for each in earlier):
        return False
    if clause.key(clause.start) == "please" and clause.key(clause.start + 1) not in _ANNOUNCING:
        return False  # "please bring your insurance card"
    if mention.start > clause.start:
        follows_cue = place > 0 and clause.mentions[place - 1].end == mention.start
        return follows_cue or clause.is_plain(mention.start - 1, mention.start)
    sequel = takewhile(bool, clause.keys[mention.end : mention.end + 3])
    return (_AFTER_A_FEATURE | _YESES).issuperset(sequel)


def _reaches(denial: Mention, between: list[str]) -> bool:
    between = [word for word in between if word not in ("come", "comes")]
    if len(between) > 6 or "with" in between[1:] or not _AFFIRMING.isdisjoint(between[1:]):
        return False
    if "lack" in denial.meaning.tags:
        return len(between) < 2 and "with" not in between
    return "and" not in between and not ("none" in denial.meaning.tags and "with" in between)
