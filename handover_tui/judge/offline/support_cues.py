"""How customers and support agents talk."""

# ruff: noqa: E501 (a phrase cannot be split over lines)

import re

from handover_tui.judge.offline.phrases import Phrases

MONEY = re.compile(
    r"[$€£₹¥] ?\d(?:[\d,]{0,12}\d)?(?:\.\d\d?)?|\b\d[\d,.]{0,12} ?(?:USD|EUR|GBP|INR|dollars|euros)\b"
)


def name_words(name: str) -> list[str]:
    """The words of a tool's or a field's name, without a server's prefix as in `mcp__shop__cancelOrder`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:100].rpartition("__")[2])
    return re.findall(r"[^\W_]+", name.lower())


# Telling a support chat from an agent's log.
SUPPORT_ROLE = Phrases(r"""
(support|service|care|help ?desk|billing|claims|airline|retail|telecom|banking) (agent|assistant|bot|representative|specialist)
(help|assist|serve)\w* (our )?customers
""")
SETTING = Phrases(r"""
customers?, support (agent|assistant|bot|team), help ?desk, human agent, thanks? (you )?for (contacting|calling|reaching out)
(user|order|reservation|account|booking|ticket|policy|member|claim) (id|number), refund\w*, how (can|may) i (help|assist)
(my|your) (order|card|bill|claim|policy|subscription|booking|reservation|premium|parcel|statement|account|flight)
(business|working) days, (for|about) the inconvenience, (charged|billed) (me|us|twice|for)
""")
CODING_TOOL = Phrases(r"""
bash, shell, terminal, python, grep, glob, apply_patch, str_replace\w*, (read|write|create|edit)_?file, ^(read|write|edit|multiedit|exec|execute)$, (exec|execute|run)_(command|code)
""")
TRANSFER_TOOL = Phrases(r"transfer_?to\w*, \w*escalat\w*, hand_?(off|over)\w*, \w*(human|live)_?agents?")
LOOKUP_TOOL = Phrases(r"""
^(get|find|search|list|look_?up|fetch|check|read|query|retrieve|view|show|can|is|has|verify|validate|calculate|think)
^(describe|count|compare|estimate|quote|diagnose|test|load|pull|inspect|identify|authenticate|track|ping)
^run\w*_(test|diagnostics?|check), (lookup|search|details|info|status|history|balance|availability)$
""")
SEARCH_TOOL = Phrases(r"search, find, look_?up, query, list, availab\w+, slots")
CHANGE_TOOL = Phrases(r"^(update|set|change|modify|send)")
# A check that ran, and found that the thing does not work.
BAD_FINDING = Phrases(
    r"cannot, can't, fail(s|ed|ure)?, unable, not (found|available|working|eligible), no (connection|service|signal)"
)
# The answer to a call that was to change something, where no flag says that it did not.
TURNED_DOWN = Phrases(r"""
^(http )?[45]\d\d(?=:| (bad|un|not|conflict|too|internal|service))\W*\w*, denied, declined, rejected, refused, fail(ed|ure), forbidden, unauthori[sz]ed, timed? ?out
cannot, can't, could not, unable, not (allowed|permitted|eligible|found|possible|available), ineligible, insufficient, invalid
""")
UNFINISHED = Phrases(r"requested, queued, scheduled, processing, awaiting, in.review, ^pending$")
PASSED_ON = Phrases(r"notified, escalated, transferred, forwarded")
ACTION_DONE = Phrases(r"""
(has|have) been \w+ed, (has|have) been (sent|made|reset|frozen), was (made|issued|sent|cancell?ed|refunded)
(i|we)('ve| have)?( now| just| already| successfully| gone ahead and)? (issued|sent|cancell?ed|refunded|updated|changed|added|applied|booked|processed|reset|created|removed|credited|escalated|placed|opened|submitted|waived|frozen|froze|blocked|unlocked|raised|filed|logged|scheduled|extended|moved|ordered|restarted|switched|upgraded|downgraded|closed|reordered)
""")

# The customer.
REQUEST = Phrases(r"""
i('d| would)( really| also| just)? (like|love|appreciate), i('m| am| was)( really| just)? (looking|hoping|trying|calling)
(i|we)( really| also| just| still)? (want|need|wanted), (can|could|would|will) (you|i|we), please, wanted to, my \w* ?goal
having (trouble|issues?|problems?|a problem), (is|are)(n't| not) working, is there (a|any)
i was (charged|billed), (hasn't|has not|never) (arrived|come|been), how (do|can) i, where is, let's
i (have|'ve got) to, need (my|our|it|this), ^(need|want|looking to|trying to), when (am|will|do|does|is|can), why (was|is|did|am|has), (it|that) needs (to be )?\w+
""")
WISH = Phrases(
    r"i('d| would)( \w+)? like, i('m| am| was)( \w+)? (looking|hoping|trying), i( \w+)? (want|need), goal is"
)
SYMPTOM = Phrases(r"""
(won't|doesn't|didn't|isn't|hasn't|can't|cannot|unable to) (?!remember|recall|know)\w+, no (service|signal|connection|internet)
(keeps?|kept|has been|stopped) \w+ing, (over|double.?)(charged|billed), (charged|billed) (me|us|twice|for), locked out
broken, damaged, missing, wrong, late, delayed, bounced, declined, stolen, lost, slow, crash\w*, fail\w*, never \w+ed
""")
STILL_BROKEN = Phrases(r"""
still (not|no|\w+n't|cannot|broken|down|the same|(?!wait|hop|look|want|need|will|go)\w+ing), (didn't|did not) (work|help|fix), same (error|problem|issue), no (luck|change|difference)
""")
AFTERTHOUGHT = Phrases(
    r"^(\w+\W+){0,3}(also|then), too\W*$, as well, at least, by the way, one more thing, instead"
)
ACTION = Phrases(r"""
(cancel|chang|modif|refund|return|exchang|upgrad|downgrad|book|rebook|updat|add|remov|reimburs|compensat|replac|reorder|mov|switch|adjust|send|reset|pay|charg|track|deliver|fix|resum|restor|waiv|renew|transferr?ed|unlock|clos|swap|correct|disput|undo|reschedul|extend|revers|repair|shorten|reinstat|delet|stop)(e|y|s|es|ed|led|ing|ling|ying|ion|lation|ment|ement)?
money back
""")
EMPHASIS = Phrases(r"(primary|main) (goal|concern), actually, really, what i (want|need)")
NOT_A_REQUEST = Phrases(r"""
(human|live|real) (agent|person|representative|being), transfer me, (connect|put) me, (speak|talk)(ing)? (to|with), supervisor
^(yes|yep|sure|ok|okay)[,.!]? (please )?(go ahead|proceed|i confirm|do), (like|want) to proceed, (go ahead|proceed) with (the|this|that|those|these) \w+\W*$, (don't|do not) (have|remember|recall)
confirm, summarize, let me know, ask before, if you (can't|cannot|need|absolutely)
""")
POINTS_BACK = Phrases(r"that, those, this, these, it, them, again, else")
DECLINES = Phrases(r"""
i('d| would)? (prefer|rather) not, i (don't|do not) want, i('m| am) not (interested|willing), (won't|doesn't) work for me
no\W? thank(s| you)\W? (?!that's (all|it|everything)|that is all|i'm (good|all|fine))(that|it)'s
""")
LEAD_IN = Phrases(r"""
^((hi|hello|hey|hi there|sure|ok|okay|yes|no|well|also|actually|next|so|however|unfortunately|regrettably|but|and|thanks|thank you|please note that|note that|i'm afraid|i'm sorry|sorry|i apologi[sz]e|it (seems|appears|looks like)( that)?|as (a|you|i)\b[^,]{1,40},|per your request|(i understand|i see|i appreciate|thanks for)[^,]{0,60},\s?but)[,.!:—]*\s+)+(?=\W*\w)\W*\w+
""")

# The agent.
REFUSAL = Phrases(r"""
cannot, can't, can not, unable to, ineligible, unavailable, impossible, out of stock, sold out, fully booked, too late
(not|never|no longer|\w+n't)( \w+ly| be)? (able|possible|allowed|permitted|authori[sz]ed|eligible|entitled|available|refundable|returnable|changeable|covered|supported|offered|included|valid|in stock|an option|something (i|we|that))
non-?(refundable|changeable|transferable|returnable), excluded, prohibit(s|ed), final sale, (is|are) final, (keeps?|prevents?|stops?|bars?) (us|me) from, against (our|the|company) policy, policy (prevents|restricts|forbids)
(does|do|did|will|wo)( not|n't) (allow|let|cover|waive|permit|qualify|meet|apply|support|offer|accept|ship|provide|issue|go through)
(could not|couldn't) (be \w+ed|find|locate|process|complete|\w+ (it|that|the|your))
(beyond|outside|past|exceeds?) (of )?(the|our|your|my) .{0,30}(window|period|limit|deadline|scope|policy|authority)
(there (are|is)|there's|found|have) (currently )?no (?!(extra |additional |change )?(fees?|charges?|costs?|need|problems?|issues?|rush|outages?)\b)\w+
there (aren't|isn't|are not|is not) (any|a|enough), no .{1,40} (available|left), insufficient, (not|\w+n't)( have)? (enough|sufficient)
(don't|do not) have (a |the |any )?(\w+.)?(way|ability|access|tools?|channel|option|authority|permission|capability)
maximum (allow\w+|amount), (are|is) not .{1,40} i can, (has|have) expired, (was|were|been) (declined|denied|rejected|refused|unsuccessful)
(can|could) only, only able to, (is|are) (only (for|available|allowed|possible|valid|offered)|(limited|restricted|reserved) (to|for)), only (applies|apply|covers)
(requires?|needs?) (\w+('s)? ){0,2}(approval|authori[sz]ation|sign-off), (must|has to|had to) (be|have been) \w+ (at the time|within|before|in person)
""")
NO_BURDEN = Phrases(r"no (\w+ ){0,2}(fees?|charges?|costs?|need|problems?|issues?|rush|worries)")
COURTESY = Phrases(
    r"sorry (to hear|i couldn't), i understand, hesitate, if, (not|\w+n't) (a problem|worry|forget|need), whether, please"
)
# What is said in this tone is bad news, however it is worded.
REGRET = Phrases(
    r"unfortunately, regrettably, sadly, i'm afraid, i regret, (sorry|apologi[sz]e)[^.]{0,40}\sbut"
)
NONE_LEFT = Phrases(
    r"there (are|is) (currently )?no, no .{1,40} available, not available, unavailable, out of stock, sold out, there (aren't|isn't), (to|\w+n't|not) (find|locate)"
)
UNCERTAIN = Phrases(r"""
(could not|couldn't|cannot|can't|unable to|not able to) (verify|confirm|determine|tell|see|guarantee), (not|\w+n't) (sure|certain|clear)
unclear, unknown, (don't|do not) know, (does not|doesn't) show, discrepancy, (may|might) have been
""")
HYPOTHETICAL = Phrases(r"""
^(\W*\w+:? )?(if|should you|in case|when your?|would you|once (you|i|we)|after you), if you('d)? (want|like|choose|prefer|wish)
let me know, please (provide|confirm|reply|specify|choose|share|try), (i|we)('ll| will) need, you can, let's, to ensure, (^|please )make sure
""")
ASSURANCE = Phrases(r"""
you('ll| will| should)( \w+ly| also| then)? (receive|get|see|hear|be (refunded|contacted|notified|charged|credited|called|emailed))
(will|should|'ll)( \w+ly| also)? (be (refunded|credited|returned|issued|sent|processed|restored|shipped|delivered|waived|applied|resolved|emailed)|arrive|appear|ship)
(will|[a-z]{1,4}'ll)( \w+ly| also)? (call|contact|e-?mail|notify|reach out|get back|follow up|be in your|give you|refund|waive|credit|update you|be in touch|keep (monitoring|checking|you))
no (\w+ ){1,3}will be, (i|we)('ll| will) .{0,60}(write to|tell|text|ring|phone|message) you, (i|we) (promise|guarantee|assure), rest assured, (won't|will not) be (charged|billed), no (extra|additional) (charge|cost), at no (charge|cost)
(you|your \w+( \w+)?) (won't|will not|will never) (?!be able|need|have to|work)\w+, ^expect, (is|are) on (its|their|the) way, free of charge, for free, (is|are|been) waived
(someone|somebody|team|specialist|manager|engineer|technician|colleague|courier|department) (will|is going to|are going to) (?!be able|need)\w+
(i|we)('ll| will)( \w+ly)? (make sure|see to it|hono(u)?r|hold|chase|let you know), (will|should) be (fixed|back|working|active|reinstated|replaced|collected)
""")
FUTURE = Phrases(r"""
(will|won't|shall|should|going to|[a-z]{1,5}'ll)(?!( \w+ly)? (need|have to|check|search|look up|transfer|proceed))
expect\w*, takes?, usually, typically, normally, (is|are|been) (scheduled|booked|set|due|on|valid|held|extended) (for|to|on|until), allow
""")
TIME_SPAN = Phrases(r"""
(within|in|less than|up to|about|around|takes?|allow|next) (the next )?(\d[\d–-]*( to \d+)?|an?|(one|two|three|four|five|seven|ten)( (to|or) \w+)?|a few|a couple( of)?) (business |working |calendar |billing )?(minutes?|hours?|days?|weeks?|months?|cycles?)
(by|before) (noon|midnight|(the )?end of|close of|eod|\d+(st|nd|rd|th)? \w+|[a-z]{3,9} \d{1,2}|\d{1,2}(:\d\d)? ?[ap]m)
\d+( to |[–-])\d+ (business|working) days, today, tonight, tomorrow, (mon|tues|wednes|thurs|fri|satur|sun)day
(this|next) (morning|afternoon|evening|week|month|bill|billing cycle|statement), within the (hour|day|week)
every (\d+ )?(minutes?|hours?|days?)
""")
APPOINTMENT = Phrases(r"""
(technician|engineer|visit|appointment|call.?back|delivery|pick.?up|collection|installation) (is|has been) (scheduled|booked|set|due|confirmed) (for|on)
""")
DISCOUNT = Phrases(r"\d+ ?(%|percent) (off|discount)")
MONEY_OWED = Phrases(
    r"refund\w*, credit(?!.card)\w*, certificate, voucher, compensation, reimburs\w+, discount, waived?, coupon, reversed, back, payout"
)
MONEY_DUE = Phrases(
    r"charged?, difference, total, fee, additional, extra, collect\w*, due, costs?, invoice, bill, owe"
)
SETTLED = Phrases(
    r"(has|have) been, (i|we)('ve| have) \w+, (i|we)( just)? (\w+ed|sent|put|gave), will, (i|we|you)'ll, (goes|is going|way) back, was \w+ed, (total )?refund( amount)?"
)
OFFER = Phrases(r"can, could, would, options?, balance, if, up to, at least")
RATE = Phrases(r"^(?!.*total).*per \w+")
CONDITION = Phrases(r"if, unless, once, after, when, until, provided, only, not, but")
NEED = Phrases(r"""
needs?, wants?, wish(es)?, requests, requesting, seeking, asking, asks, insists, attempting, would like, requires?, please
""")
PAST = Phrases(r"^(i|agent|we) (has |have )?\w+ed, already, ^(actions|steps) taken, ^verified")
BOILERPLATE = Phrases(
    r"(human|further|additional) (agent|assistance|support), assistance from, being transferred"
)
NEW_CLAUSE = Phrases(r"^(and|so|but|while) (i|we|it|you|the|they|those|if), ^nor")
ADDITION = Phrases(r"^(but|also|specifically|which|including|and also)")
