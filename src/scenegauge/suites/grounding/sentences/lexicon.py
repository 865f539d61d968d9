"""The words that give a sentence its shape. Contractions are written out before they are looked up."""

from enum import Enum, auto

from scenegauge.suites.grounding.language.wording import PHRASES


class Role(Enum):
    WORD = auto()  # of a name, or unknown
    ARTICLE = auto()
    OWNS = auto()  # the 's of "the desk's drawer"
    RELATION = auto()
    DISTANCE = auto()
    BOUND = auto()
    VERB = auto()
    NOT = auto()
    TIME = auto()  # when it holds, or that it only may
    IT = auto()
    THERE = auto()
    PERSON = auto()
    ME = auto()
    WHICH = auto()
    WHERE = auto()
    LINK = auto()
    FILLER = auto()


def comma_list(text: str) -> list[str]:
    """The phrases of a text that parts them with commas."""
    return [" ".join(phrase.split()) for phrase in text.split(",")]


def _sideways(side: str) -> str:
    ways = [
        f"{preposition} the {side}{noun} of"
        for preposition in ("to", "on", "at")
        for noun in ("", " hand side")
    ]
    return ", ".join([*ways, f"to the {side} side of", f"{side} of", f"{side} from"])


# Those that the tree lacks (from, to, for, middle, off) are settled by the clause.
_RELATIONS = {
    "on": "atop, upon, hanging from, hanging off, hanging off of, hangs from, hung from, dangling from, draped over, "
    "hooked over, looped over, hung over, slung over, thrown over, draped across, all over",
    "in": "inside of, in among, throughout",
    "above": "overhead",
    "below": "underneath of",
    "near": "by, at, near to, nearby, near by, close by, against, up against, alongside, along, "
    "along side, around, round, among, amongst, amid, besides, next, adjoining, touching, "
    "not far from, not too far from, not far off, not very far from, within reach of, "
    "in the vicinity of, in the area of, to the side of, to one side of, by the side of, "
    "on either side of, off to the side of, outside, outside of",
    "between": "inbetween, betwixt",
    "middle": "in the middle of",
    "left": _sideways("left"),
    "right": _sideways("right"),
    "front": "in front of, infront of, in front, ahead of, ahead, straight ahead, on this side of, "
    "this side of, to the front of",
    "behind": "behind, in back of, beyond, past, on the other side of, on the far side of, "
    "to the rear of, round the back of, around the back of, down the back of",
    "opposite": "opposite, opposite to, opposite of, opposite from, across from, facing, "
    "across the room from",
    "far": "away from, far from, far away from, well away from, a long way from",
    "toward": "toward, towards, in the direction of, closer to, nearer, nearer to",
    "closest": "closest, nearest",
    "farthest": "farthest, furthest, furthest from, furthest away from, farthest away, "
    "furthest away, further from, farther from, further away from, farther away from",
    "with": "with, together with, along with, holding, containing, supporting",
    "without": "without, with no",
    "of": "of",
    "from": "from, out of, away",
    "off": "off, off of",
    "to": "to, into, onto, on to, over to, back to",
    "for": "for, about, like, as",
}
_VERBS = {
    "be": "is, are, am, be, been, being, r, seems, seem, appears, remains",
    "was": "was, were, started, began, thought, said, told, told you, says, reckons, thinks, claims, "
    "swears, insists, reckoned, expected, believed, assumed, saw, seen, spotted, "
    "noticed, belongs, belong, goes",
    "have": "has, have, had, got, has got, have got, holds, hold, contains, contain, houses, "
    "supports, carries",
    "stay": "sit, sits, sat, lie, lies, lay, laid, stands, stood, rests, rest, hang, hangs, hung, "
    "leans, leant, lives, live, sleeps, asleep, hides, hid, hidden, keep, keeps, kept, stuck, "
    "located, stored, left, forgot, forgotten, lost, found, placed, waits, parked, safe, "
    "shut, tucked, plugged, plugged in, curled, stashed, wedged, lying, sitting, standing, resting",
    "moved": "moved, took, taken, picked, carried, brought, shifted, went, gone, ended up, "
    "wound up, landed, rolled, slid, slipped, jumped, hopped, climbed, crawled, ran, tossed, "
    "threw, thrown, chucked, dumped, returned, transferred, removed, grabbed, kicked, pushed, "
    "stole, stolen, vanished, disappeared, missing, turned up, relocated, borrowed",
    "fell": "fell, fallen, dropped, knocked, tumbled, blew, spilled",
    "fetch": "get, grab, fetch, bring, bringing, getting, grabbing, fetching, take, pick, "
    "pick up, retrieve, collect, hand, pass, give, carry, need, needs, want, wants, would like, "
    "remove, fish out, dig out, find, locate, look for, looking for, search for, searching for, check for, see, "
    "know, remember, do not forget",
    "put": "put, place, set, move, drop, leave, throw, toss, stick, return",
    "search": "look, check, search, try, peek, have a look, take a look, open, bother, "
    "bother with, bother looking, bother checking, look at, look through",
    "searched": "looked, checked, searched, tried, ruled out, rule out, forget, forget about, "
    "ignore, skip, never mind the, avoid",
    "go": "go, head, head for, make for, walk, come, run, drive, pop, nip, dash, enter, proceed",
    "other": "mind the, watch out for, careful of, careful with, be careful of, be careful with, "
    "help yourself",
}
_LINKS = {
    "and": "and, and also, plus, as well as",
    "or": "or, or else, nor, otherwise, if not, and if not, or if not, failing that, else, "
    "alternatively, and or, unless",
    "but": "but, though, although, however, yet, whereas",
    "instead": "no wait, wait no, wait, sorry, i mean, i meant, or rather, rather, scratch that, "
    "strike that, correction, make that, er, erm, err, oops, whoops, hang on, hold on, "
    "my mistake, my bad, i was wrong, on second thought, on second thoughts, nope, nah, "
    "never mind, forget that, forget it, cancel that, actually, no no, i lied, "
    "i take that back, i take it back, that is wrong, that is not right, ignore that, "
    "kidding, joking, more like, make it, tell a lie, i tell a lie, i stand corrected, pardon, "
    "beg your pardon, apologies, or no, i misspoke, come to think of it, no hang on",
    "except": "except, except for, instead of, rather than, other than, apart from, "
    "aside from, anywhere but, everywhere but, as opposed to, excluding",
    "then": "then, and then, until, till, after that",
    "if": "if, in case",
    "aside": "because, cause, cos, since, when, while, after, before, so, so that, whenever, "
    "once, as soon as",
}
_FILLERS = """
    please, pls, plz, kindly, thanks, thank you, thx, cheers, ta, hey, hi, hello, robot, ok, okay,
    oh, ah, um, umm, uh, uhh, hmm, hm, mm, ugh, well, yes, yeah, yep, alright, right then, anyway,
    look here, listen, dear, be a dear, buddy, mate,
    hon, darling, sweetie, dude, pal, honey, love, quick, quickly, asap, hurry, urgent,
    just, directly, exactly, immediately, straight, precisely, slightly, a bit, a little bit, very,
    roughly, approximately, approx, almost, nearly, or so, or thereabouts, ish, halfway, midway,
    half way, somewhere, someplace, anywhere, some place, or something, or other,
    probably, likely, most likely, definitely, certainly, surely, for sure,
    sure, pretty sure, fairly sure, quite, pretty, really, honestly, apparently, supposedly,
    hopefully, obviously, of course, basically, safely, neatly, still, already, again, also, too,
    either, whether, even, only, all, anymore, any more, any longer, at all, ever, alone,
    can, would, should, will, shall, must, could you, ought to, has to, have to, got to,
    do, does, did, mind, to be, going to, supposed to, let us, let, try to, help, turned out,
    turns out, it turns out, it turned out, as usual, as always,
    with no luck, without luck, without success, whereabouts, about to, like i said, like i asked,
    think, guess, reckon, suppose, a lot, so much, very much, in advance,
    i think, i guess, i believe, i reckon, i suppose, i bet, i swear, i hope, i am sure,
    i am pretty sure, i am fairly sure, i am certain, i am positive, i was right, you know what,
    if i remember, if i recall, if i remember right, if i remember correctly, if i recall correctly,
    if i am not mistaken, if i am not wrong, as far as i know, as far as i can tell, iirc, fyi, btw,
    i am not sure, not sure, not sure which, not sure if, not sure whether, i am not sure if,
    i am not sure which, i am not sure whether, i do not know, i do not know if, do not know,
    i do not know whether, i do not know which, dunno, i forget, i forget which, i forgot which,
    can not remember, can not remember which, can not remember if, can not remember whether,
    can not recall, can not recall which, do not remember, do not remember which, which one,
    one of the two, one or the other, one of those, one of them, no idea, no idea which, no doubt,
    do not worry, no worries, no rush, no hurry, why not, why do not you, if you do not mind,
    would not you, will not you, believe it or not, is not it, are not they, is it not,
    if you can, if you could, if you would, when you can, for me, for you, for us,
    by the way, by mistake, by accident, accidentally, in fact, in a hurry, in the end, at last,
    at least for now, for now, for once, for some reason, in my opinion, in plain sight, on purpose,
    last, last time, last night, this morning, this afternoon, this evening, tonight,
    in the morning, in the evening, in the afternoon, at night, a minute ago, a moment ago,
    a second ago, an hour ago, a while ago, just now, all day, all along, the whole time,
    from where i am, from where i am standing, from where i stand, from where i am sitting,
    from here, from my side, from my point of view, from my perspective, from my position,
    as i see it, as i look at it, as i face it, seen from here, looking from here, facing it,
    what, who, how, mine, yours, hers, ours, theirs, up, down, out, folded up, rolled up
"""
_PHRASES: dict[Role, dict[str, str]] = {
    Role.FILLER: {"": _FILLERS},
    Role.ARTICLE: {
        "the": "the, my, your, our, his, her, their, its, this, that, these, those, both, "
        "both of, two, three, four, each, every",
        "any": "a, an, some, any, another, one of, any of, either of, some of, a pair of",
    },
    Role.VERB: _VERBS,
    Role.BOUND: {
        "at_most": "within, less than, no more than, not more than, at most, up to, under, "
        "no further than, no farther than, closer than",
        "at_least": "at least, more than, over, further than, farther than, no less than",
        "about": "about, around, some, like, by, at",
    },
    Role.RELATION: {
        name: ", ".join(filter(None, [*PHRASES.get(name, ()), everyday]))
        for name, everyday in _RELATIONS.items()
    },
    Role.NOT: {
        "": "not, never, neither, nowhere, nothing, none, no longer, no sign of, no luck, "
        "i do not mean, i did not mean, i am not talking about, i doubt, unlikely"
    },
    Role.TIME: {
        "former": "used to, used to be, earlier, yesterday, originally, previously, formerly, "
        "at first, initially, last week",
        "usual": "usually, normally, always, often, generally, typically, sometimes",
        "maybe": "maybe, perhaps, possibly, might, may, could",
        "now": "now, today, currently, these days, nowadays, at the moment, this time, later, "
        "instead, finally, eventually, right now",
    },
    Role.IT: {"": "it, them, they, him, itself"},
    Role.THERE: {"": "there"},
    Role.PERSON: {
        "speaker": "i, we",
        "other": "you, u, he, she, someone, somebody, everyone",
    },
    Role.ME: {"": "me, us, myself, here"},
    Role.WHICH: {"": "which"},
    Role.WHERE: {"": "where, wherever"},
    Role.LINK: _LINKS,
}
# A phrase with two roles has the later one, but a bound has its own before a distance.
MEANINGS: dict[tuple[str, ...], tuple[Role, str]] = {
    tuple(phrase.split()): (role, value)
    for role, table in _PHRASES.items()
    if role is not Role.BOUND
    for value, phrases in table.items()
    for phrase in comma_list(phrases)
}
BOUNDS = {
    tuple(phrase.split()): bound
    for bound, phrases in _PHRASES[Role.BOUND].items()
    for phrase in comma_list(phrases)
}
# Said again in words that the rest of the parser knows.
REWORDINGS = {
    r"(?:on|to|at|off to) (?:my|our) (left|right)(?: hand)?(?: side)?": r"to the \1 of me",
    r"(?:the )?same (\w+(?: \w+)?) as": r"the \1 with",
    r"(?:at|by) my feet": "on the floor near me",
    r"(?<!from )where i am(?: standing| sitting)?(?= [,.?]|$)": "near me",
    r"(?:high up|up high|up top)": "at the top",
    r"(?:low down|down low)": "at the bottom",
    r"at the (top|bottom) (?:on|in)(?= the | my | your )": r"at the \1 of",
    r"(?<!the )(left|right)(?: hand)? side of": r"\1 of",
    r"(?:in|into|down) (?:the|that|a) (?:\w+ )?(?:gap|space|spot|area|crack|nook)"
    r"(?= between| behind| under| beneath| next| beside| by| near| in front| to the)": "",
    r"(?:whichever|whatever) (\w+(?: \w+)?) is": r"the \1 that is",
    r"(?<!the )(?<!at )first(?= [,.]| then| and|$)": "",
    r"(?:have|did) you (?:try|tried|check|checked)": "check",
    r"(?:have|did) you (?:look|looked)": "look",
    r"(on|in|under|by|near) neither(?: of)?(?: the)?": r"not \1 the",
    r"(second|third|fourth|fifth)((?: \w+){0,3}?) from (?:the )?(top|bottom|left|right)": r"\1 \3\2",
    r"(second|third|fourth|fifth) (\w+) down": r"\1 top \2",
    r"(second|third|fourth|fifth) (\w+) up": r"\1 bottom \2",
    r"(?:down|up|across) the (hall|hallway|corridor|passage)": r"in the \1",
    r"(?:on the other side of|on the far side of|across) the room(?! from)": "at the far side of the room",
    r"window ?(sill|ledge)": "window sill",
    r"(left|right) hand(?! side)": r"\1",
    r"on (top|bottom)(?= [,.?]|$| and | or | but )": r"on the \1",
    r"at one (end|side)": r"at the \1",
    r"on top of": "on the top of",
}
# Names that hold words of the lists above. Those of the scene's own objects are known as well.
NAMES = comma_list(
    """
    walk in closet, built in wardrobe, built in closet, no smoking sign, food wrapped on a tray,
    shirts in hanger, salt and pepper, mortar and pestle, charger and wire, chest of drawers,
    trash can, garbage can, watering can, tin can, soda can, pull up bar, to do list, in tray,
    wind up toy, make up, washing up, hand towel, hand soap, hand cream, hand sanitizer,
    sleeping bag, sleeping pills, throw pillow, throw blanket, place mat, memory stick, usb stick,
    walking stick, foot rest, arm rest, shower head, can opener, bus pass, chess set, tea set
    """
)
