"""How people talk to a coding agent. `text.cues` has the wording that they share with written notes."""

# ruff: noqa: E501 (a phrase cannot be split over lines)

from handover_tui.judge.offline.phrases import Phrases

PROHIBITION = Phrases(r"""
(?<!\bi )(?<!they )(?<!that )(?<!which )(don't|do not) (?!know|think|see|understand|get|have|remember|seem|mind)\w+
(should|must|may)(n't| not| never), (let's|we) not, (but|and|to|please) not \w+, (i|we) don't (want|like|need)
^no (more |new |need )?(?!no\b|i\b|it|that|the\b|we\b|you)\w+, (^|and |but |please )stop \w+ing, no need (to|for), ^never
without (\w+ing|any), (leave|keep) .{1,60} (alone|as is|out of|untouched), stay (out of|away from), off.limits
^(\w+\W+){0,2}(and|but|also|please|btw),? no (?!i\b|it|one|idea|luck|problem|worries)\w+, ^not (on|in|to|for|from|against) \w+
""")
STANDING = Phrases(r"""
always, everywhere, from now on, going forward, in (the )?future, every time, each time, whenever, make sure, ensure, remember
(after|before|for) (each|every|any), in the meantime, as you go, until, keep going, before (you|we|committing|pushing)
(ask|tell|ping|warn|check with) me, i'll (instruct|tell|decide|review|do|handle|commit|push|test), wait for, ^only, only (use|if|when|do|ever|change|touch|edit|run|commit)
(max|maximum|min|minimum|at most|at least|no more than|under) \d+, (stays?|remains?) (at|as|in|on|the same|unchanged), (our|a|the) [\w-]+ (policy|convention), house (rule|style)
""")
REQUIREMENT = Phrases(r"""
should(n't)?, needs?_? to, ha(s|ve) to, (we|i) (also |really |just |still )?(need|want), (i|we)'d (like|prefer), ought to
supposed to, only, important, required?, be careful, the (issue|problem|point|idea|goal) is, has been (renamed|moved|removed)
""")
DECISION = Phrases(r"""
let's, let us, (i'm|i am|we're|that's|it's|is|are) (fine|ok|okay|happy|good) (with|doing|to|for), go (with|for), prefer
(i|we)'(d|ll) \w+, (i|we) (would|will), instead, rather than, rather, i('m| am)( also)? thinking, i think (we|it|you|the)
(option|approach|variant) (\d|[a-d]), get rid of, for now, ^(i )?agreed?, stick (with|to), switch to, (is|are) fine
^(\w+[,.!] )?(just |please )?(use|keep|drop|skip|remove|rename|revert|leave|ignore|defer|call it|make it), we can (just )?\w+
^(no|nope|actually|wait)[,.!] .{12}, ^yes[,.!]? .{16}
it is[.!]*$, ^\S+ over \S+$, \w+\x2c not \w+, sounds (good|right|best), works for me, scrap, forget (about|that|the), ditch, abandon, for later, is enough, we're (dropping|moving|switching|going), ^nah, we (use|chose|decided|agreed|settled)
""")
RULES_FOLLOW = Phrases(
    r"^\W*(\w+ ){0,3}(constraints|rules|requirements|guidelines|conventions|must.haves)\W*$"
)
NEXT_FOLLOWS = Phrases(
    r"^\W*((suggested|recommended) )?(next( steps?)?|remaining( work| tasks)?|(still|left) to do|to.?dos?|what's left)\W*$"
)
PLEASANTRY = Phrases(
    r"anything else, what's next, (how|what) (else )?can i (help|do), any (other )?questions"
)
HEARSAY = Phrases(r"(?<!\bi )(?<!\bwe )(said|says|wrote|claims|told me):? [\"“]\w+")
# A question that is really an instruction.
ASKING = Phrases(r"""
(can|could|would|will) (you|we)( please)?, are (we|you) able to, shouldn't (we|it|this|that), (how|what) about
why (not|don't), please, let's, i think, (we|it) (should|needs?), should we
""")
# Requests that are over once done, and say nothing of the work.
CHORE = Phrases(r"""
^(\W*(ok|okay|yes|yep|yeah|no|sure|great|good|nice|cool|perfect|thanks|thank you|hi|hello|hey|please|now|then|and|can you|let's|go|ahead|on|do|it|this|that|the|a|all|them|these|changes|continue|proceed|commit|push|pr|open|create|try|again|retry|done|lgtm|looks|sounds|warmup|resume)\b){1,9}\W*$
""")
HOUSEKEEPING = frozenset(
    "add add-dir agents bug chat clear commit compact compress config context copy cost diff doctor drop effort "
    "ex exit export fast help hooks ide login logout ls mcp memory model permissions plugin plugins quit read "
    "release-notes rename reset resume rewind run sandbox skills stats status statusline tasks terminal-setup "
    "test theme todos tokens tools undo upgrade usage vim".split()
)
"""Slash commands that operate the client."""

TEST_COMMAND = Phrases(r"""
^(\S+=\S+ )*(timeout \d+ |time |(uv|poetry|pdm|pipenv|hatch) run |npx |pnpm exec |bundle exec |\S*python[\d.]* -m )*\S*(pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|gotestsum|bats)
^(\S+=\S+ )*(timeout \d+ |time )?\S*(go|cargo|npm|pnpm|yarn|bun|deno|make|just|mise|task|mvn|gradlew?|dotnet|swift|mix|rake|rails|flutter|playwright|zig build|manage\.py)( run| -\S+)* (test|nextest)\S*
""")
# These exit 1 when they merely find nothing, and looking for a missing file is no attempt at anything.
LOOKING = Phrases(r"""
^(grep|rg|ag|find|fd|ls|cat|head|tail|sed -n|nl|wc|which|command -v|type|test|\[|diff|stat|pgrep|git (diff|grep|show|log|blame))
""")
# The agent's own slips with its tools, and the harness's noise.
SLIP = Phrases(r"""
sibling tool call errored, has not been read yet, string to replace not found, modified since read, inputvalidationerror
found \d+ matches of the string, no changes to make, apply_patch verification failed, interrupted by user, exceeds maximum allowed, aborted by user
""")
PROMISE = Phrases(r"""
(i|we)('ll| will) .{0,120}(by (mon|tues|wednes|thurs|fri|satur|sun)day|by tomorrow|by \d{4}-\d\d-\d\d|within \d+ (hours?|days?)|[$€£]\d[\d,.]*)
""")
