"""Words with which a person takes back something that they said."""

import re

from twiceshy.detect.speech import grammar
from twiceshy.detect.speech.clauses import sentences
from twiceshy.detect.speech.grammar import folded
from twiceshy.detect.speech.own_words import own_words

_TAKING_BACK = (
    r"(?:(?:just|you can|let'?s) )?(?:forget(?: about)?|disregard|scratch|scrap|never ?mind)"
)
_OF_A_RULE = rf"(?:{_TAKING_BACK}|ignore|drop|cancel|i take back)"
_WHAT_I_SAID = (
    r"(?:what|everything|anything) i (?:just )?(?:said|told you|asked)(?: earlier| before)?"
)
_LAST = re.compile(
    rf"(?:{_TAKING_BACK} (?:that|it|this)(?: last)?(?: one| bit)?|never ?mind|ignore that"
    rf"|{_OF_A_RULE} (?:{_WHAT_I_SAID}|(?:that|this|(?:the|that|my) last) (?:rule|note"
    rf"|instruction))"
    r"|forget i said (?:that|it|anything)|i take (?:that|it) back"
    r"|(?:那就|还是)?算了|当我没说过?|(?:忘掉|忘了|撤回|收回|取消)我?(?:刚才|刚刚|上一?条|那条"
    r"|这条)(?:说的|的|那条)?(?:话|规则)?"
    r"|(?:刚才|刚刚|上一?条|那条)(?:说的|的|那条)?(?:话|规则)?(?:不算|作废"
    r"|取消))(?: please)?[吧了]?\W*$"
)
_NAMED = re.compile(
    rf"{_OF_A_RULE} (?:{_WHAT_I_SAID}|(?:the|my|that) (?:rule|note|instruction|thing))"
    r" (?:about|on|regarding|re|against) (.+)"
    rf"|{_TAKING_BACK} (?:the|my|that) (.+) (?:rule|thing|instruction|preference)\W*$"
    r"|(?:忘掉|忘了|撤回|收回)我?(?:之前|刚才|以前)?(?:说过?的)?(?:关于)?(.+?)(?:的|那条"
    r"|这条)(?:话|规则|要求|规矩)"
    r"|(?:之前|刚才|以前)说的(.+?)(?:不算|作废|取消|就算了)"
)
_CHANGE = re.compile(
    r"\b(?:forget|disregard|scratch|scrap|drop|ignore|cancel|never ?mind|no longer|any ?more|now"
    r"|again|after all|back|fine|ok|okay|allowed|can|chang\w+|mov\w+|switch\w*|instead|actually"
    r"|obsolete|outdated|wrong|gone|rule|note|do ?n[o']?t (?:need|have to|bother)|no need)\b"
    r"|算了|忘[掉了]|取消|作废|撤[回销]|收回|不算|不再|不用|不必|不需要|可以|还是|改[成用为回]"
    r"|换[成回]|现在|规则"
)


def topic(message: str) -> str | None:
    """Return what a message takes back: "" for the previous message, or None for nothing."""
    for place, sentence in enumerate(sentences(own_words(message))):
        clauses = [plain for clause in sentence if (plain := _without_filler(clause))]
        if clauses and grammar.QUESTION.search(clauses[-1]):
            continue
        for clause in clauses:
            if named := _NAMED.match(clause):
                return named[named.lastindex or 0]
        # Later in a message, "forget that" is about the message's own beginning.
        if place == 0 and clauses and _LAST.match(clauses[0]):
            return ""
    return None


def tells_of_a_change(text: str) -> bool:
    return _CHANGE.search(folded(text)) is not None


def _without_filler(clause: str) -> str:
    return grammar.FILLER.sub("", folded(clause), count=1).strip()
