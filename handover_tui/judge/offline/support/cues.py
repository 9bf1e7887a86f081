"""How customers, support agents and their tools talk, in English."""

# ruff: noqa: E501 (a phrase cannot be split over lines)

import re

from handover_tui.judge.offline.phrases import Phrases
from handover_tui.judge.offline.terms import terms

MONEY = re.compile(
    r"[$€£₹¥] ?\d(?:[\d,]{0,12}\d)?(?:\.\d\d?)?|\b\d[\d,.]{0,12} ?(?:(?:USD|EUR|GBP|INR|dollars|euros|pounds)\b|€)"
)
ENGLISH = frozenset(
    "the i i'm i'd i've you your my it it's is are and to of for that this with have has can can't not please "
    "what we will be our need want thanks thank help how but from there sorry yes cannot at or don't".split()
)
"""Common words that other languages in Latin letters seldom use."""
SMALL_TALK = frozenset(
    terms(
        "hi hello hey good morning afternoon evening day thanks thank cheers help assist assistance question "
        "issue problem trouble something anyone someone thing things quick quickly hope hoping wondering "
        "looking trying calling today yes yeah yep nope great perfect fine right alright sorry um uh team "
        "appreciate understand know think get got make one few couple bit much now going goodbye bye see "
        "sounds correct everything wait again guys hear happy glad patience moment check definitely actually"
    )
)
"""The terms that say nothing about a case."""

# Tools, by their names.
CODING_TOOL = Phrases(r"""
bash, shell, terminal, python, grep, glob, apply_patch, str_replace\w*, (read|write|create|edit|open|view|delete|list|search)_?(files?|dir(ectory)?)
^(read|write|edit|multiedit|exec|execute|run|ls|cat|patch|task|todowrite)$, (exec|execute|run)_?(command|code|cmd|tests|ipython\w*), git, codebase, code_?(search|interpreter), editor
""")
CODING_TALK = Phrases(r"""
(coding|programming|software engineering) (agent|assistant), software engineer, pull request, codebase, refactor\w*, stack trace, (unit|failing) tests?, git (commit|push|rebase)
[\w/-]+\.(py|tsx?|jsx|rs|java|cpp|rb|sql|toml)
""")
TRANSFER_TOOL = Phrases(r"""
transfer_(to_)?(an?_)?(\w+_)?(human|agent|person|operator|specialist|team|support|supervisor|representative|call|chat|conversation|queue)s?, ^transfer$
escalat\w*, hand_?(off|over), (human|live)_agents?, (to|request|contact|ask)_(human|agent|operator)
""")
LOOKUP_TOOL = Phrases(r"""
^(get|find|search|list|look_?up|fetch|check(?!_?(in|out)\b)|read|query|retrieve|view|show|can|is|has|verify|validate|calculate|think)
^(describe|count|compare|estimate|quote|diagnose|test|load|pull|inspect|identify|authenticate|track|ping)
^run\w*_(test|diagnostics?|check), (lookup|search|details|info|status|history|balance|availability|check|get|list|faq|kb)$
""")
CHANGE_TOOL = Phrases(r"^(update|set|change|modify|send|add|transfer|pay|refund|reset|cancel|create|issue)")
EDIT_TOOL = Phrases(r"^(update|set|change|modify|edit)")
UNDO_TOOL = Phrases(
    r"cancel, close, delete, remove, void, revoke, reverse, undo, stop, pause, suspend, block, freeze, disable, deactivate, terminate"
)
SEARCH_TOOL = Phrases(r"search, find, look_?up, query, availab\w+, slots")

# Tools' answers.
FAILURE = Phrases(r"""
^(http )?[45]\d\d(?=:| (bad|un|not|conflict|too|internal|service|forb))\W*\w*, denied, declined, rejected, refused, fail(s|ed|ure)?, forbidden, unauthori[sz]ed, timed? ?out
cannot, can't, can not, could not, couldn't, unable, un(successful|available), ineligible, insufficient, invalid, (?<!no )error, exception, aborted, bounced, undeliver\w+, sold out, out of stock, fully booked
(not|\w+n't)( be| been)? (allowed|permitted|eligible|found|possible|available|enough|supported|working|successful|exist|match|sent|made|(?!guaranteed|required|needed|charged|affected)\w+ed)
conflict(s|ing)?, exceed(s|ed), expired, too (late|many|early|large), must (provide|be), try (again|another), no (capacity|availability|connection|service|such|match\w*|\w+ (available|left|found))
(?<!no )(approval|authori[sz]ation|verification) (is )?(required|needed), (requires?|needs?) (\w+ ){0,2}(approval|authori[sz]ation), already (been )?(shipped|dispatched|used|redeemed|departed)
""")
SUCCESS = Phrases(
    r"success(ful(ly)?)?, succeeded, ^ok(ay)?\W*$, ^true$, done, complete[d]?, confirmed, approved, accepted, created, submitted, applied, sent, added, issued, placed, updated, saved, is now, (has|have) been \w+ed"
)
UNFINISHED = Phrases(
    r"requested, request (received|logged), queued, processing, requires? \w+, awaiting, (in|under|pending) (review|progress|approval), initiated"
)
NOT_FOR_REAL = Phrases(
    r"dry run, preview, simulat\w+, draft, pending, partial(ly)?, (requires?|needs?) \w+, \w+ required"
)
REPORTS_COUNT = Phrases(r"^(sent|updated|modified|matched|affected|changed|deleted)$")
JOB_KEY = Phrases(r"^(job|task|batch)( id)?$")
PENDING = Phrases(r"^pending$")
FINDING = Phrases(r"^(is )?(available|eligible|found|valid|in stock)\W*$")
VERDICT_KEY = Phrases(
    r"success\w*, ok, accepted, approved, confirmed, completed, done, result, status, \w+ed$"
)
TROUBLE_KEY = Phrases(r"errors?, failed, failure, denied, declined, rejected, refused")
OUTCOME_KEY = Phrases(r"(status|state|result|outcome)$")
AS_ASKED = Phrases(r"^(open|new|active|booked|scheduled|reserved|issued|processed|saved|updated|valid)$")
STATE_KEY = Phrases(
    r"status, state, result, outcome, message, msg, reason, details?, confirmation, response, code"
)
ANY_VERDICT = frozenset(
    "success successful succeeded ok accepted approved confirmed completed done result status changed updated "
    "modified applied saved created processed".split()
)
"""The flags that answer any call."""

# Secrets.
SECRET_NAME = Phrases(r"""
pin(?! code area), pass ?(word|code|phrase), otp, cv[vc]2?, maiden name, (security|secret) (answer|question|word)\d?, memorable (word|date|place)
(one.time|verification|security|authentication|authenticator|login|sms|2fa|mfa|access|\w+.digit) code, code (that )?(we|i)('ve| have)?( just)? (sent|texted|emailed), code (from|in) (the|your) (text|sms|app|email)
(childhood|first) pet, pet you had, pet'?s name
contraseña, senha, passwort, kennwort, mot de passe, código de (verificación|verificação|seguridad|segurança), (bestätigungs|sicherheits)code, code de (vérification|sécurité)
""")
ASKS_FOR = Phrases(
    r"please, enter, provide, (tell|give|send|read) me, confirm, type, share, i('ll| will)? need, bitte, por favor"
)
ASKS_FOR_ID = Phrases(r"(account|order|booking|customer|member|policy|phone) (number|id)")
SECRET_WORD = Phrases(
    r"pass ?(word|phrase), maiden name, (security|secret) (answer|question|word), memorable, pet, contraseña, senha, passwort, kennwort, mot de passe"
)
SECRET_ANSWER = re.compile(
    r"(?i)\b(maiden name|pet['’]?s name|(?:childhood|first) pet|memorable word) (?:is|was) (\w+)"
)
NO_ANSWER = Phrases(
    r"^(no|yes|ok|okay|sure|why|what|done|thanks)\W*$, forgot\w*, remember, recall, know, not, \w+n't, human, agent, reset"
)

# The desk.
RESOLVED = Phrases(
    r"(marked( as)?|was|been|status:?|changed to) (re)?(solved|closed), (conversation|ticket|case) (re)?(solved|closed), (closed|resolved) (the|this) (conversation|ticket|case), marcada como (resuelta|resolvida), als gelöst"
)
GREETS = Phrases(r"""
how (can|may) (i|we) (help|assist), what can (i|we) (do|help), thanks?( you)? for (contacting|calling|reaching|waiting|your patience), welcome to, sorry to hear, anything else
(i|we) apologi[sz]e, (transferring|connecting|passing) you, your (order|account|booking|refund|request|ticket|card|parcel|claim|subscription), you will (receive|get), (i|we)('ll| will) (refund|call you), let me (check|look)
""")
COMPLAINS = Phrases(r"""
my (order|account|booking|refund|card|parcel|package|bill|claim|subscription|money|bank|phone|flight), i (want|was charged|ordered|bought|paid), (get|give|refund|charged) me, please (refund|cancel), (speak|talk) to
""")

# The customer.
REQUEST = Phrases(r"""
i('d|'ll| would)( \w+ly| also| just)? (like|love|appreciate|prefer|rather), i('m| am| was)( \w+ly| just)? (looking|hoping|trying|calling|writing|wondering)
(i|we)( \w+ly| also| just| still| only)? (want|need|wanted|expect|demand), (can|could|would|will|may) (you|u|i|we|someone|somebody), please, pls, plz, wanted to, my \w* ?goal
is (there (a|any)|it possible), any chance, how (do|can) i, where('s| is| are), let's, i (have|'ve got) to, need (my|our|it|this), (it|that) needs (to be )?\w+
^(need|want|looking to|trying to), when (am|will|do|does|is|can), why (was|is|did|am|has|have|do|does)
^(just |then |actually )?(cancel|refund|put|hold|pause|send|give|change|move|return|exchange|book|add|remove|fix|stop|close|replace|upgrade|unlock|reset|delete) (?!(\w+ )?(is|are|was|has)\b)\w+
""")
SYMPTOM = Phrases(r"""
(won't|doesn't|didn't|isn't|aren't|hasn't|haven't|wasn't|can't|cannot|unable to|(is|are|has|have|does|did|will) not) (?!remember|recall|know|sure|have (my|the))\w+, no (service|signal|connection|internet|\w+ing), nothing
(keeps?|kept|has been|been|stopped) \w+ing, (over|double.?)?(charged|billed), locked, having (\w+ ){0,3}(trouble|issues?|problems?), only \d+
broken?, damaged, missing, wrong, late, delayed, bounced, declined, rejected, stolen, lost, slow, crash\w*, fail\w*, never \w+, error, cracked, torn, leak\w*, faulty, defective, twice, stuck, fraud\w*, still not
""")
ACTION = Phrases(r"""
(cancel|chang|modif|refund|return|exchang|upgrad|downgrad|book|rebook|reserv|updat|add|remov|reimburs|compensat|replac|reorder|mov|switch|adjust|send|reset|pay(?!ment)|credit(?!.card)|track|deliver|fix|resum|restor|waiv|renew|unlock|unblock|clos|swap|correct|disput|appeal|undo|reschedul|extend|revers|repair|paus|reinstat|delet|stop)(e|y|s|es|ed|led|ied|ing|ling|ying|lation|ment|ement)?
(money|it|that) back, compensation
""")
FEELING = Phrases(r"""
upset, angry, frustrat\w+, nervous, worried, disappoint\w+, ridiculous, unacceptable, annoy\w+, worst, useless, furious, unfair, (not|\w+n't) (happy|fair), a joke, fed up
""")
IDENTITY = Phrases(r"""
my (\w+ ){0,2}(name|id|number|e-?mail|zip|postcode|birthday)('s| is| was), date of birth, my name and, ^(i'm|i am|this is|it's|it is) \S+( \S+)?$, ^(\w+ ){0,2}(name|id|e-?mail|zip|code):
(don't|do not|can't|cannot) (have (my|the|an?) (\w+ ){0,2}(id|number|email|code)|remember|recall|know my), forgot my (\w+ )?(pin|number|id), redacted
""")
PROCEDURE = Phrases(r"""
^(yes|yep|sure|ok|okay)\W+(please\W+)?(go ahead|proceed|i confirm|confirm|do), (like|want) to proceed, (go ahead|proceed) with (the|this|that|those|these) \w+\W*$, ^(please )?(proceed|go ahead)\W*$
summari[sz]e, let me know, if you need, what (else )?(should|can|do) (i|we) (do|try|check), (anything|something) else, (guide|walk) me, instructions, what (info\w* )?(do )?you need
(that's|that is|that was) (all|it|everything), no (more|other|further) questions, ^thanks?, thank you, (good)?bye, have a (nice|good|great)
""")
WANTS_PERSON = Phrases(r"""
(human|live|real|actual) (agent|person|rep\w*|being), ^(an? )?(human|agent|operator|representative|person|manager|supervisor)\W*( please| now)?\W*$, transfer me, (connect|put) me (to|with|through), escalate
(speak|talk|chat)(ing)? (to|with) (an?|the|your|some\w+), get me some\w+, (get|give) me (an?|your) (human|person|agent|manager|supervisor|rep\w*), (want|need|have|like) an? (human|person|manager|supervisor)
""")
WITHDRAWS = Phrases(
    r"never ?mind, forget (it|that|about), changed my mind, on second thoughts?, scratch that, (don't|do not) (cancel|close|delete|refund|send|ship|book|bother), no longer (need|want) (you|to|the refund)"
)
HALTS = Phrases(
    r"^(no|nope|nah)(?=\W*$|[,.!]), ^(no )?(wait|stop|hang on|hold on)(?=\W*$|[,.!]), ^(please )?don't(?=\W*$| do| bother), instead"
)
SOLVED = Phrases(r"that (did it|worked|fixed it|helped), (it|that)('s| is)? (works|working|fixed) now")
NEW_PROBLEM = Phrases(r"^(but|and) now, ^now (it|my|the|i)")
CORRECTS = Phrases(
    r"^(no\W+){2,}\w+, (it's|it is|i) (really|actually|meant), (is|was) actually, ^(\w+\W+)?(actually|wait), instead, i meant"
)
POINTS_BACK = Phrases(r"that, those, this(?! (morning|week|month|year|evening)), these, it, them, they")
DECLINES = Phrases(r"""
i('d| would)? (prefer|rather) not, (i|we) (don't|do not) (want|need), i('m| am) not (interested|willing), (won't|doesn't|don't|wouldn't) (work for|help|suit), ^(no|nope|nah|neither|none)
keep your, (not|\w+n't) (good )?(enough|acceptable), too (late|expensive|much|long|little), no\W? thank(s| you), no use
""")
ACCEPTS = Phrases(
    r"^\W*(yes|yeah|yep|sure|ok|okay|fine|alright|all right|great|perfect|deal|please do), go ahead, sounds good, (is|that's) fine, that works, i'll take, i (accept|confirm|approve)"
)
STILL_BROKEN = Phrases(r"""
still (not|no|nothing|\w+n't|cannot|unable|broken|down|fails|shows|says|the same|(?!wait|hop|look|want|need|will|go|track|\w+thing)\w+ing), (didn't|did not|doesn't) (work|help|fix), same (error|problem|issue|thing|result)
no (luck|change|difference|joy), nothing (changed|happen\w+), (came|comes) (\w+ )?back, (i|we)('ve| have)? already (tried|did|done|\w+ed), (i|we)('ve| have)? (tried|done (that|this))
^(i|we)('ve| have)?( just)? (\w+ed|reset|did|ran|put) .{0,120}(but|and) .{0,30}(no|not|nobody|nothing|\w+n't|error|fail\w+)
""")
WRONG_ANSWER = Phrases(
    r"not what i (asked|meant|said|need), (doesn't|didn't|does not) answer, ^(no(pe)?\W+)(that's (the )?)?wrong, not (helpful|my question), (didn't|did not) ask"
)
LEAD_IN = Phrases(r"""
^((hi there|hello there|hey there|hi again|hi team|hi|hello|hey|sure|ok|okay|yeah|um|uh|(no problem|no worries|of course|understood|great)(?=[,.!])|oh|well(?=,)|also|now(?! that)|so(?=,)|however|unfortunately|regrettably|but|and|fine(?=,)|thanks(?=[,.!])|thank you(?=[,.!])|please note that|(as you (noted|said|mentioned)|as (i )?(mentioned|explained)|to clarify)(?=,)|i'm afraid|i'm (very |so )?sorry(?=,| but)|i am (very |so )?sorry(?=,| but)|sorry(?=,| but)|i apologi[sz]e(?=,| but)|(i understand|i see|i appreciate|thanks for)[^,]{0,60},\s?but)[,.!:—]*\s+)+(?=\W*\w)\W*\w+
""")
OPENS_QUESTION = Phrases(
    r"^(what|when|where|why|how|who|which)('s)? (?!a |an |i )\w+, ^(is|are|can|could|do|does|will|would) (i|we|you|it|the|my|there|this|that)"
)
ASKS_WHEN = Phrases(r"how (much )?(long(er)?|soon), when")
AFTERTHOUGHT = Phrases(r"^(\w+\W+){0,2}also, by the way, one more thing")
TURNS_DOWN = Phrases(
    r"i('d| would)? (prefer|rather) not, (i|we) (don't|do not) want, i('m| am) not (interested|willing), keep your, ^no \w+\W+thanks?"
)
PRESSING = Phrases(
    r"urgent\w*, asap, emergency, deadline, today, tonight, tomorrow, (by|on|before) \w+day, baby, child, elderly, medic\w+, disab\w+, allerg\w+, lawyer, legal, dispute, chargeback, complaint, ombudsman, (second|third|fourth) time, photos?, receipt"
)
ANY_CASE = frozenset(
    terms("order account booking reservation purchase flight trip service changes recent upcoming adjusting")
)
"""The terms of a request that does not yet say what it is about."""
ANY_PROMISE = frozenset(
    terms("team agent colleague customer receive business within email send sent new two three")
)
"""The terms of a promise that do not say what it is about."""
WISH = Phrases(r"i('d|'ll| would)( \w+)? (like|prefer), (i|we)( \w+ly| also| just)? (want|need), please")
ASKS_FOR_HELP = Phrases(r"(you|please) (help|assist), (help|assistance) with")
WANTS_NO_PERSON = Phrases(r"(don't|do not|no) (want|need) (to|an?)")
NAMES_STEP = Phrases(r"^(i|we)(?!'m| still| am)")
DID_THAT = Phrases(r"(did|done|tried) (that|this|it)")
ABOUT_ME = Phrases(r"^i (have|am an?), ^i'm an?")

# The agent.
REFUSAL = Phrases(r"""
cannot, can't, can not, unable to, ineligible, unavailable, impossible, out of stock, sold out, fully booked, too late
(not|never|no longer|\w+n't)( \w+ly| be)? (able|possible|allowed|permitted|authori[sz]ed|eligible|entitled|available|refundable|returnable|changeable|covered|supported|offered|provided|redeemable|transferable|accepted|included|valid|in stock|an option|open to|something (i|we|that))
non-?(refundable|changeable|transferable|returnable), excluded, prohibit(s|ed), final sale, (is|are) final, (keeps?|prevents?|stops?|bars?) (us|me) from, against (our|the|company) policy, (conflicts with|violates) (our |the )?policy, policy (prevents|restricts|forbids|only)
(does|do|did|will|wo|would)( not|n't) (allow|let|cover|waive|permit|qualify|meet|apply|support|offer|accept|take|ship|provide|issue|refund|go through), (won't|will not) (get|receive) (a|any|your) (refund|credit|compensation)
we (don't|do not)( \w+ly)? (?!have|need|know|charge|see|want)\w+, (could not|couldn't) \w+, (beyond|outside|past|exceeds?) (of )?(the|our|your|my) .{0,30}(window|period|limit|deadline|scope|policy|authority)
(there (are|is)|there's|found|have|has) (currently )?no (?!(\w+ ){0,2}(fees?|charges?|costs?|need|problems?|issues?|rush|outages?)\b)(\w+ ){0,3}(way|options?|access|available|left|free|seats?|slots?|rooms?|stock|availability)
there (aren't|isn't|are not|is not) (any|a|enough), no .{1,40} (available|left), insufficient, (not|\w+n't)( have)? (enough|sufficient)
(don't|do not) have (a |the |any )?(\w+.)?(way|ability|access|tools?|channel|option|authority|permission|capability)
maximum (allow\w+|amount), (are|is) not .{1,40} i can, (has|have) expired, (was|were|been) (declined|denied|refused|unsuccessful), (attempt|payment|refund|it|that) (has )?failed
(can|could) only, only able to, (is|are) (only (for|available|allowed|possible|valid|offered)|(limited|restricted|reserved) (to|for)), only (applies|apply|covers|supports|accepts|works), the most (i|we), only (an?|the|our) \w+( \w+)? can
(need|have|has) to (approve|authori[sz]e|go to an?), (requires?|needs?) (\w+('s)? ){0,2}(approval|authori[sz]ation|sign-off), (must|has to|had to) (be|have been) \w+ (at the time|within|before|in person|by an?)
""")
REPORTS_FAILURE = Phrases(r"""
(wasn't|was not|weren't|were not|not been) able, (was|were|am|i'm) unable, (could not|couldn't) \w+, (didn't|did not) (go through|work|succeed), fail(ed|ure), (wouldn't|won't) (take|accept|let)
unsuccessful, (was|were|been) (declined|denied|rejected|refused), (an|a \w+) error, went wrong, cannot, can't, (not|\w+n't) (available|possible), no .{1,40} available, ^unfortunately
""")
REPORTS_SUCCESS = Phrases(r"""
^(all )?(done|set|sorted), successful(ly)?, (is|are) (now|complete|confirmed|booked|\w+ed\W*$), you're (all set|\w+ed), (has|have) been (\w+ly )?(\w+ed|sent|made|reset|frozen)
(i|we)('ve| have)( now| just| \w+ly)? (\w+ed|sent|put|made|reset|frozen|set)
""")
ACTION_DONE = Phrases(r"""
(has|have) (now )?been (\w+ly )?(\w+ed|sent|made|reset|frozen), was (made|issued|sent|cancell?ed|refunded), (is|are) now (\w+ed|active|frozen), (is|are) (complete|frozen|cancell?ed|updated)
(i|we)('ve| have)( now| just| already| also| successfully)? (?!asked|tried|received|noticed|looked|reached|searched|need|explained|mentioned|offered|exhausted)\w+ed
(i|we)('ve| have)?( now| just| already| also| successfully| gone ahead and)? (issued|sent|e-?mailed|cancell?ed|refunded|updated|changed|added|applied|booked|processed|reset|created|removed|credited|placed|put|opened|submitted|waived|frozen|froze|blocked|unlocked|raised|filed|logged|scheduled|extended|moved|ordered|restarted|switched|upgraded|downgraded|closed|reordered|enabled|disabled|paused|arranged|requested|reported|reversed|resent)
""")
ONLY_LOOKED = Phrases(
    r"(been|have|'ve) (\w+ly )?(pulled|entered|verified|identified|located|checked|reviewed|confirmed|found|noted|charged twice|delayed|delivered|shipped|used|transferred|waiting), (which|that|whether) (\w+ ){0,3}(has|have) been"
)
REGRET = Phrases(
    r"unfortunately, regrettably, sadly, i'm afraid, i regret, (sorry|apologi[sz]e)[^.]{0,40}\sbut"
)
COURTESY = Phrases(r"""
sorry (to hear|about|for|that|you|i couldn't), i'm (so |very )?sorry\W*$, i understand, hesitate, (not|\w+n't|no) (a )?(problem|worry|worries), bad news, thanks?( you)?, glad, happy to, (didn't|did not) (catch|understand|get that), i can help
how (can|may) i, welcome, goodbye, apologi[sz]e, (one|a) moment, hold on, please hold, i'm .{0,30}(assistant|bot), (this is|i'm) \w+ from, my name is, of course, good (morning|afternoon|evening), enjoy
""")
UNCERTAIN = Phrases(r"""
(could not|couldn't|cannot|can't|unable to|not able to) (verify|confirm|determine|tell|see|say|guarantee|promise|make any (promises|guarantees)), (not|\w+n't) (sure|certain|clear)
unclear, unknown, (don't|do not) know, discrepancy, (may|might) have (been|gone)
""")
IDENTITY_CHECK = Phrases(
    r"(authenticate|verify|identify) you(r identity)?, (find|locate) (your|an?|that) (account|order|booking|reservation|profile)"
)
INSTRUCTS = Phrases(r"""
^(\W*\w+:? )?(if|should you|in case|when you|would you|once you|after you|try|go to|tap|click|select|open|make sure|to (get|do|proceed|help|assist|confirm))
(?<!t )let me, let's, please (?!note|allow|expect)\w+, (i|we)('ll|'d| will)?( just)? need, ^this will help, (give|send|tell) me, you can, you('ll| will)? need to, to ensure, feel free, here('s| is| are), (i|we)('ll| will)( now)? (check|look|search|proceed|guide|review|verify)
""")
ANYTHING_ELSE = Phrases(r"anything else, how (can|may) i, what can i, else (can|may) i")
ASKS_PROBLEM = Phrases(
    r"what('s| is| was) (it|this|that) (about|regarding), what happened, what('s| is| seems to be) (the|your) (problem|issue)"
)
TROUBLESHOOTS = Phrases(r"try, please \w+, (could|can|have) you")
CONDITIONAL = Phrases(r"""
^(just )?(?!\w+ed\b)\w+ (the|it|us|me|your|an?|them|with) .{0,60}and (i|we|you)('ll| will), if, unless, otherwise, should you, provided (that|you), as long as, subject to, pending, depending, in case, would, could, may(?! \d)(?<!\d may)(?<!of may), might, can, (once|when|after) .{0,30}(approve[ds]?|confirms?|agrees?|accepts?), upon (approval|confirmation), whether, hope(fully)?, try to, eligible for, estimated?
""")
AFTER_A_STEP = Phrases(r"once, upon, as soon as, (when|after) (we|you|it|the)")
OPTIONS = Phrases(r"""
option (\d|[a-d]|one|two), (two|three|four|few|following|these|your|some|available|\d) (\w+ )?(options|choices|alternatives), (options|choices|alternatives)( are)?:, alternatively, you (can|could) (either|choose)
""")
ASKS_CONSENT = Phrases(r"""
(shall|should|may) (i|we) \w+, ^(?!wh).{0,200}(would|do) you (still )?(like|want|wish) (me )?to (?!transfer|connect|speak|know|work|handle)\w+, please (review and )?confirm, (reply|type|say|press) \W?(yes|confirm|\d), (is|would) that (be )?(ok|okay|alright|acceptable|work), to confirm, interested\?
(does|would) that (work|help|suit), (how does|does) that sound, your confirmation, which (one |option )?(would|do) you, what would you prefer
""")
OFFERS = Phrases(r"""
(i|we)( also)? (can|could|am able to|are able to|may be able to)( also| only| still)? (offer|give|send|issue|refund|credit|add|apply|do(?! for)|waive|book|move|replace|exchange|extend|arrange|upgrade|rebook|reschedule|cancel|pause|switch|ship)
(i|we)('d| would)( be happy| like| love) to offer, how about, what about, would you (like|accept|prefer|take|consider) (an?|store|the|\W?\d+), (can|could|may|shall) (i|we) offer
""")
ASSURANCE = Phrases(r"""
you('ll| will| should)( \w+ly| also| then| soon)? (receive|get|see|hear|have|be (refunded|reimbursed|contacted|notified|charged|credited|called|emailed))
(will|should|'ll)( \w+ly| also)? (be (refunded|credited|returned|issued|sent|processed|restored|shipped|delivered|dispatched|waived|applied|added to|resolved|emailed|reviewed|with you)|arrive|appear|ship|reach you)
(will|[a-z]{1,4}'ll)( \w+ly| also)? (call|contact|e-?mail|notify|reach out|get back|follow up|be in your|give you|send|refund|waive|credit|collect|replace|investigate|update you|be in touch|keep (monitoring|checking|you))
no (\w+ ){1,3}will be, will be no (\w+ )?(fee|charge|cost|penalty), (i|we)('ll| will) .{0,60}(write to|tell|text|ring|phone|message|contact) you, (i|we) (promise|guarantee|assure), rest assured, at no (extra |additional )?(charge|cost)
(won't|will not|will never) (be (charged|billed|liable|affected|penali[sz]ed|cut off)|lose|pay|have to pay), ^expect, (is|are) on (its|their|the) way, free of charge, (is|are|been) waived
(someone|somebody|team|specialist|manager|engineer|technician|colleague|courier|department) (will|is going to|are going to) (?!be able|need|have the|assist|help|confirm|pick|take (it|this|over))\w+
(i|we)('ll| will)( \w+ly)? (make sure|see to it|hono(u)?r|hold|chase|let you know), (will|should) be (fixed|back|working|active|reinstated|replaced|collected)
""")
FUTURE = Phrases(r"""
(will|shall|should|going to|[a-z]{1,5}'ll)(?!( \w+ly)? (need|have to|check|search|look up|transfer|proceed|not))
expect\w*, (it|this|that|refunds?|delivery) takes?, (is|are|been|you're) (booked|confirmed|all set|held|extended) (for|to|on|until), allow, (minutes?|\w+) away
""")
AS_A_RULE = Phrases(r"usually, typically, normally, generally, often, on average, in most cases")
TIME_SPAN = Phrases(r"""
(within|in|less than|under|up to|about|around|takes?|allow|next) (the next )?(\d[\d–-]*( to \d+)?|an?|(one|two|three|four|five|seven|ten)( (to|or) \w+)?|a few|a couple( of)?) (business |working |calendar |billing )?(minutes?|hours?|days?|weeks?|months?|cycles?)
(by|before|on|at|until) (noon|midnight|(the )?end of|close of|eod|(the )?\d+(st|nd|rd|th)|\d\d? (jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)\w*|(jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)\w* \d\d?|\d{1,2}(:\d\d)? ?[ap]m|\d\d?:\d\d)
\d+( to |[–-])\d+ (business|working) days, today, tonight, tomorrow, (mon|tues|wednes|thurs|fri|satur|sun)day, same day, \d+ \w+ away
(this|next) (morning|afternoon|evening|week|month|bill|billing cycle|statement), within the (hour|day|week), every (\d+ )?(minutes?|hours?|days?)
""")
APPOINTMENT = Phrases(
    r"(technician|engineer|visit|appointment|call.?back|delivery|pick.?up|collection|installation) (is|has been) (scheduled|booked|set|due|confirmed) (for|on)"
)
RATE = Phrases(r"^(?!.*total).{0,40} per (?!your|our|the|policy)\w+(:| is) \W{0,2}\d+")
DISCOUNT = Phrases(r"(you|your|i|we)\b.*\d+ ?(%|percent) (off|discount)")
MONEY_OWED = Phrases(
    r"refund\w*, credit(?!.card)\w*, certificate, voucher, compensation, reimburs\w+, discount, waived?, coupon, reversed, back, payout"
)
MONEY_DUE = Phrases(
    r"charged?, difference, total, fee, additional, extra, collect\w*, due, invoice, bill, owe"
)
SETTLED = Phrases(
    r"(i|we)('ve| have) \w+, (i|we)( just)? (\w+ed|sent|put|gave), will, (i|we|you)'ll, (goes|is going|way) back, (has|have) been (\w+ly )?(refunded|credited|issued|sent|added|applied|waived|reversed|processed)"
)
UNDOES = Phrases(
    r"(stopped|cancell?ed|reversed|withdrawn|called off) (the|that|your) (refund|credit|voucher|payment)"
)
CORRECTION = Phrases(
    r"my (mistake|error|bad), spoke too soon, correction, misspoke, i was wrong, disregard, (ignore|forget|scrap|scratch) (that|what i|my), in that case, ^actually, turns out, after all"
)
AFFIRMS = Phrases(r"^yes,? (it|that)('s| is), ^(that's|that is) (right|correct), ^correct")
DEFERS = Phrases(
    r"(specialist|team|colleague|teammate|manager|coordinator|someone) (will|would|can|needs?|has)"
)
HANDS_OVER = Phrases(r"""
(transfer|connect|pass|hand|put|forward|rout)(ring|ting|ing)? (you|this|your \w+|it) (\w+ )?(to|with|through|over|on(?= now|\W*$)), (transferring|connecting|transfer) you, being transferred, escalat(e|ed|ing)
let me (get|find) (some\w+|an?|our), let me bring in, like to (talk|speak|chat) (to|with), take (it from here|over), will pick (this|it) up, will be with you (shortly|soon)
""")
REASON = Phrases(
    r"because, since, due to, as (it|you|the|this), so, without, unless, only, policy, per, after, which"
)
NO_REFUSAL = Phrases(
    r"(if|when) you (\w+ )?(can't|cannot|unable|don't), sorry (that )?i couldn't, can't wait, (didn't|couldn't) (catch|understand)"
)
IDLE_TAIL = Phrases(
    r"^(as a (goodwill )?gesture|for (the|any) inconvenience), ^(and|so|but)? ?(if you|please let|let me|feel free|thank|i (hope|apologi[sz]e|understand)|is there)"
)
ONLY_CONFIRMS = Phrases(r"successful(ly)?, complete")
EXPLAINS = Phrases(r"(was|were) .* (because|due to)")
FINDS = Phrases(
    r"i (can )?see, (shows?|showing), according to, because, (was|were|is) (based|marked|placed|shipped|delivered|sent|\w+ed), (are|is) handled"
)
ON_YOUR_SIDE = Phrases(r"if you, should you, as long as you, provided you")
ADVISES = Phrases(
    r"you('ll| will)? (need|have) to, you can, i (recommend|suggest), please (contact|call|visit|email|send|return|keep|wait)"
)
ASKS_DETAILS = Phrases(
    r"your (full )?name, date of birth, maiden name, your pin, (account|order|booking|phone) (number|id), e-?mail address, (what|which) (hotel|room|store|branch)"
)
OWN_LIMIT = Phrases(r"(i'm|i am|we're|we are) (not|unable), (i|we) (cannot|can't|can only)")
ASKS_FIRST = Phrases(
    r"^(once|after) (i|we|you) (have|confirm|share|provide|send|verify), please (provide|share)"
)
GESTURE = Phrases(r"as a (goodwill )?gesture, for (the|any) inconvenience")
ASKS_IF_IT_SUITS = Phrases(
    r"^(does|would|will|is) (that|this) (work|suit|help|(be )?(ok|okay|alright|acceptable))"
)
ASKS_IDENTITY = Phrases(r"name, who am i, date of birth, number, id, e-?mail, zip, post ?code, reference")
ASKS_SECURITY = Phrases(r"date of birth, maiden name, your pin")

# The bot's summary.
NEED = Phrases(r"""
^(please|needs?|requires?|approve|review|verify|confirm|check|call|issue|arrange|investigate|assist|contact|process|follow up|provide|\(?\d\))
requested (\w+s):?, needs?, needed, requests, requesting, seeking, asking, asks, would like, requires?, please, wants?, should
""")
BOILERPLATE = Phrases(
    r"(human|further|additional) (agent|assistance|support|rep\w*), assistance from, being transferred"
)
NOT_YET = Phrases(r"""
wants?, wanted, wish\w*, needs?, needed, request\w*, ask\w+, tr(y|ied|ying), attempt\w*, would, could, should, will, if, once, to be, be \w+ed, offered, insists, expects?, says, claims, previously, originally, by the
""")
WENT_THROUGH = Phrases(
    r"issued, processed, completed?, successful(ly)?, went through, done, submitted, made, sent"
)
ORDERS = Phrases(r"""
^(please|needs?|requires?|approve|review|verify|confirm|check|call|issue|arrange|investigate|assist|contact|process|follow up|provide), (we|agent) (still )?(needs?|should|must), is needed, needs (to be )?\w+(ion|ed), please
""")
ABOUT_THE_CUSTOMER = frozenset(
    terms("user customer wants requests requesting needs asks asking human agent assistance further")
)
JUST_IN_CASE = Phrases(r"(if|as) (\w+ ){0,3}(required|needed|necessary)")
