"""The English and Korean words that tell an instruction from a description."""

from __future__ import annotations

from memory_loop.rules.parse.vocabulary import pattern


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A sentence that opens with one of these is an order.
VERBS = _words(
    """
    accept acknowledge adapt add adhere adjust adopt aim align allow analyse analyze announce annotate append
    apply ask assert assess assign assume attach avoid await be begin bind break bring bump catch centralize
    challenge choose cite clarify classify co-locate collect colocate combine communicate compare compose
    compute configure confirm consider consolidate consult continue convert coordinate create declare decide
    decouple defer define delegate delete demonstrate deprecate derive describe destructure detect determine
    diagnose disable discuss do drop edit eliminate embrace emit emphasize enable encapsulate encode encourage
    enforce ensure escalate establish evaluate examine exclude execute expect explain explore expose extend
    extract favor favour fetch fill find finish fix follow gather generate get give go grep handle hide
    highlight honor honour identify ignore implement improve include inform initialize inject insert inspect
    install integrate introduce investigate invoke isolate iterate justify keep know lean learn leave let
    leverage locate look maintain make manage maximize measure memoize mention migrate minimise minimize
    modify move narrow normalize notify obey offer omit optimize organise organize parameterize parse pause
    perform pick pin prefer prefix prepare preserve prevent prioritise prioritize proceed promote propagate
    propose protect prove provide publish put qualify raise re-read re-run read rebase rebuild recommend
    redact reduce refactor refer refrain refuse regenerate register reject rely remember remind remove rename
    repeat replace reply reproduce require rerun reserve resolve respect respond restart restore restrict
    retain retry reuse revert rewrite rotate run sanitise sanitize save say seek select send separate
    serialize set show simplify skip speak specify squash stay stick stop strip strive submit suggest
    summarise summarize take talk teach tell think throw treat trust try turn understand unwrap use utilize
    validate verify wait warn wrap write
    """
)
# These are nouns as often as verbs ("Test files are…"), so the word after them decides.
NOUN_VERBS = _words(
    """
    access act address answer archive audit back batch benchmark branch build bundle cache call cap capture
    cast change check clean clear clone close code comment commit complete copy cover cut debug default deploy
    design display document end escape export fail fall flag focus fork format group guard hold import indent
    label lead limit link lint list load lock log map mark match merge mirror mock model monitor name note
    open order output override pair pass place plan point present print profile pull push query quote reach
    record reference refresh release render report request research reset return review roll route scan scope
    search share ship sign sort split stage start state store structure stub style suffix support surface
    switch sync tag target test touch trace track translate type update upgrade watch wire work
    """
)
# No feature list or changelog opens with these.
PLAIN_ORDER = pattern(r"(use|keep|follow|put|place|wrap|treat|ask|stick|leave)\ (?!case)")
OBJECT = pattern(
    r"""(the|an?|all|any|every|each|it|them|this|that|these|those|your|its|their|my|our|only|with|to|for
    |from|in|into|on|at|as|by|via|up|out|back|if|whether|what|how|why|before|after|first|early|both|one|new
    |existing|against|through|using|under|when|\w+ly)\b"""
)
FINITE_VERB = pattern(
    r"""\b(is|are|was|were|has|have|does|isn't|aren't|doesn't|won't|can|cannot|can't|will|must|should|may
    |(use|need|give|return|require|break|fail|take|make|keep|mean|cause|live|get|go|goe|contain|provide|handle
    |include|expect|ignore|block|hide|drop|lose|beat|matter|win|belong|come|allow|support|serve|manage|define
    |hold|depend|differ|strip|overwrite|swallow|exist|reject|create|lack|prevent|skip|kill|throw)s)\b"""
)

# An obligation or a ban, wherever in the sentence it stands.
BINDING = pattern(
    r"""
    \b(must|mustn't|should|shouldn't|shall|do\ not|don't|make\ sure|be\ sure|be\ careful|please|mandatory
      |forbidden|prohibited|banned|disallowed|discouraged|not\ (allowed|permitted|acceptable)|off-limits
      |you\ (need|have)\ to|you\ may|(is|are)\ (required|preferred|expected)|under\ no\ circumstances
      |(?-i:NEVER|ALWAYS|ONLY))\b
    | (^|[:;,.(—–-]\ ?|\b(and|but|so|we|you)\ )((never|always)\b(?!\ \w+[^su\W]s\b)|(avoid|prefer)\b)
    | ^\W*[❌🚫⛔] | \((required|binding)\)$ | ^\W*(important|critical|warning|caution|rule|중요|주의
      |경고)\W{0,2}[:!\]]
    | 금지 | 에만\ .{0,20}[한둔쓴는]다 | 필수(?!\ ?(환경|항목|도구|패키지)) | 반드시 | 절대(?!\ ?경로)
    | 항상 | 지양 | 권장 | 엄수 | 준수 | 무조건 | [가-힣]야\ ?(한다|합니다|함|해|된다|됩니다|됨|하며|하고)
    | (?<![되있])지\ ?(말|마[라세십.]|마$|않는다|않습니다|않기|않도록)
    | [가-힣]\ ?것[.!]?(\ ?\(.{0,80}\))?$ | 세요 | 십시오 | [해어아]\ ?줘 | [하해어]라\b | 안\ ?(된다|됩니다
      |됨)
    | 必须 | 禁止 | 不要 | 不得 | 务必 | 必ず | ください | こと。?$
    """
)
# How a convention is stated when it is not put as an order.
CONVENTION = pattern(
    r"""
    ^\W*(no|only|every|all|one)\ | \b(never|always|instead|rather\ than|preferred|needs?\ (to|an?)|requires?
      |required|recommended|go(es)?\ (in|to|through|under)|belongs?|stays?|at\ (most|least)|only|max(imum)?
      |before\ \w+ing|\w+s\ (use|follow)|co-?located)\b | ,\ not\b
    | ^\W*[✅⚠] | (않음|하기|사용|작성|유지|확인|우선|따름|적용|필요|실행|분리|추가|수정|삭제|금물|최소화|통일
      |활용|응답|업데이트|갱신|기록|진행)[.!]?(\ ?\(.{0,80}\))?$
    | 대신
    """
)
# Korean instructs in the plain present tense. Passives and the verbs of what a program does only describe.
KOREAN_ACTION = pattern(
    r"""(?<![됩입있없같])(?<![있없같]습)(니다|[한는둔쓴른린긴든킨본준낸운건간꾼눈힌친신인춘]다)(?<!된다)
    [.!]?(\ ?\(.{0,80}\))?$"""
)
KOREAN_DESCRIPTION = pattern(
    r"""(제공|담당|포함|지원|동작|작동|존재|위치|의미|반환|구성|표시|발생|역할을\ |가능|수행|설명)(합니다
      |한다)
    | (되지|있지|지원하지|동작하지)\ 않 | [었았했였됐]습니다"""
)
# What a program does, or what happens: "Creates a file", "An entry is removed".
DESCRIBES = pattern(
    r"""^\W*(does\ not\ |(?!\w*(ss|us|is)\b)[a-z]+s\ (an?|the|one|all|each|every|its|`))
    | ^(an?|this|it)\ .{0,40}\b(is|can)\b
    | \b(is|are)\ (automatically|then)\b | 된다[.!]?$ | 됩니다[.!]?$"""
)
# A program is the subject of the main clause: "cron이 서버를 재시작한다".
KOREAN_PROGRAM_ACTS = pattern(
    r"(?<![\w`])(?!claude|ai|agent)[a-z`][\w`…-]*(?<=[a-z`])[이가]\ (?!.*(면|때|경우|도록|는지|는)\ )"
)
ENGLISH_WORDS = _words(
    "the and to of for with is are be not use when before after never always should must this that from it"
)
# The commonest words of other languages in Latin letters.
FOREIGN_WORDS = _words(
    """
    le la les des du et est une pour dans avec pas toujours jamais el los las que para con por una siempre
    nunca der die das und ist nicht mit für immer nie werden não uma sempre com di che il della sono het een
    niet voor và của không dan yang untuk için bir się jest
    """
)
PROHIBITION = pattern(
    r"""\b(never|not|no|don'?ts?|avoid|forbidden|prohibited|banned|anti-?\ ?patterns?|bad|wrong|off-limits)\b
    | [❌🚫⛔] | 금지 | 말\ ?것 | 말아야 | 마세요 | 안\ ?[되된됨] | 않을 | 지양"""
)
TAKES_A_SIDE = pattern(r"\W*(always|do|allowed|only|if|when|before|after)\b | \W*(항상|반드시)")
CONDITION = pattern(
    r"(if|when|whenever|before|after|for|in|on|to|unless|while|once|where|during|at|with|as|by|from)\b"
)
ADVERB = pattern(
    r"(\w+ly|then|first|next|also|just|only|now|so|and|but|or|otherwise|instead|always|never|still)\b,?\ "
)

# Titles and lead-ins.
OVER_RULES = pattern(
    r"""
    \b(rules?|conventions?|guidelines?|guidance|style|standards?|principles?|constraints?|polic(y|ies)
      |practices?|do'?s|don'?ts?|do|never|always|must|avoid|forbidden|prohibited|anti-?patterns?|gotchas?
      |pitfalls?|mistakes|boundaries|guardrails?|invariants?|non-negotiables?|etiquette|preferences?
      |checklist|naming|formatting|important|critical|mandatory|warnings?|caveats?|expectations?|agreements?
      |discipline|hygiene|safety|tone|communication|behaviou?r|philosophy|reminders?|definition\ of\ done
      |before|when|lessons?|learnings?|habits?|^language$|source\ control|version\ control|git|commits?
      |pull\ requests?|prs?|instructions|restrictions?|tips)\b
    | 규칙 | 컨벤션 | 원칙 | 지침 | 주의 | 금지 | 필수 | 스타일 | 규약 | 정책 | 제약 | 가이드라인
    | 체크리스트 | 네이밍 | 커밋 | 교훈 | 유의 | 준수 | 중요 | 할\ 것 | 말\ 것 | 수칙 | 규정 | 표준 | [🟢🛑]
    """
)
OVER_REFERENCE = pattern(
    r"""
    \b(overview|about|introduction|summary|purpose|background|what\ (this|it)\ (is|does)|architecture
      |structure|layout|organi[sz]ation|director(y|ies)|folders?|files|map|stack|technolog(y|ies)
      |dependencies|libraries|features?|components|modules|packages|services|models?|schemas?|tables
      |entities|endpoints?|routes|apis?|pages|commands?|scripts|set-?up|install(ation)?|prerequisites
      |quick\ ?start|getting\ started|running|usage|environment|variables|config(uration)?|ports?|links?
      |references?|resources|see\ also|related|further|glossary|concepts|flow|how\ it\ works|pipeline|status
      |state|progress|roadmap|todo|backlog|history|changelog|recent|next\ steps|future|planned|completed
      |license|contacts?|team|examples?|contents|index|deployment)\b
    | 개요 | 소개 | 구조 | 구성 | 아키텍처 | 스택 | 기능 | 명령 | 환경 | 설치 | 실행 | 링크 | 참고\ ?(자료
      |문서) | 목록
    | 현황 | 상태 | 이력 | 로드맵 | 엔드포인트 | 스키마 | 모델 | 흐름 | 디렉[터토]리 | 의존성 | 목적 | 대상
    | 용어 | 예시
    """
)
# What is listed under these may open with a verb ("Export to CSV") and still be no order.
OVER_INVENTORY = pattern(
    r"""\b(features?|capabilities|functionality|components|modules|endpoints?|flow|pipeline|how\ it\ works
      |status|progress|roadmap|to-?dos?|backlog|history|changelog|recent\ changes|next\ steps|future|planned
      |completed|improvements|enhancements|milestones?|use\ cases|stack)\W*$
    | (기능|현황|이력|로드맵|흐름|계획|엔드포인트|완료|스택)\W*$"""
)
# Topics that hold rules even inside a section of description, such as "Architecture".
OVER_EITHER = pattern(
    r"""\b(patterns?|test(s|ing)?|workflows?|security|handling|notes|considerations|decisions|logging)\b
    | 패턴 | 테스트 | 보안 | 워크플로"""
)
# The commands that are listed under these are to be run.
OVER_CHECKS = pattern(
    r"""\b(before\ (you\ |each\ |every\ |any\ )?(\w+ing|commit|push|pr|done)|after\ (each|every|any|\w+ing)
      |checklist|definition\ of\ done)\b | 체크리스트 | (커밋|푸시|완료|작업)\ ?[전후]"""
)
OVER_STEPS = pattern(
    r"""\b(order|steps?|sequence|procedure|process|workflow|flow|loop|cycle|protocol|how\ to|adding
      |creating)\b
    | ^to\ | 순서 | 절차 | 단계 | 워크플로 | 프로세스 | 흐름"""
)
POINTS_BELOW = pattern(r"\b(these|those|following|below|this|things|what)\b | 다음 | 아래 | 것들?$ | 사항")
# The label of a block that only adds to the one before it.
SUPPORTING = pattern(
    r"""\W*(why|reason|rationale|because|how\ to\ apply|(for\ )?examples?|e\.g\.|good|bad|wrong|right
    |(in)?correct|instead|exceptions?|이유|예시?|예외|(좋은|나쁜|올바른
      |잘못된)\ 예시?)(\ examples?)?\W{0,3}(\([^()]*\))?(:|$)"""
)
ABOUT_THIS_FILE = pattern(
    r"""\bthis\ (file|document|log)\ (provides|contains|is|gives|describes|documents|defines|serves|tracks)\b
    | 이\ (파일|문서)[은는]"""
)

NAMES_INSTRUCTIONS = pattern(r"""\b(claude|agents?|guide(lines)?|instructions|conventions|rules)\b | 규칙
    | 지침 | 가이드""")

# Lesson files.
NAMES_LESSONS = pattern(
    r"""(?<![a-z])(lessons|learnings|habits|mistakes|gotchas|pitfalls|post-?mortems|corrections
      |(lessons?|learnings|mistakes?|errors?|corrections)\W(log|journal))\W*$
    | lessons?[\W_]learn(ed|t) | 교훈 | (습관|배운\ ?[점것]|회고|(오류|실수|에러)\ ?(기록|노트|로그))\W*$"""
)
# Titles, beyond `vocabulary.ABOUT_THE_FILE`, of sections that hold no lessons. Matched in full.
UPKEEP = pattern(
    r"""
    ((\w+\ ){0,2}(entry|entries|lesson|lessons|file|log|record)\ (\w+\ )?)?
      (template|format|maintenance|upkeep|housekeeping|legend|categories|statistics|stats|metadata)
    | the\ (template|format) | categories\ for\ \w+
    | (\w+\ )?(metrics|지표|통계|메트릭) | 관련\ ?(문서|자료|링크)
    | (file|entry|log|logging|update|maintenance|capture|recording|usage)\ (rules|guidelines|policy|protocol
      |guide)
    | (how|when|what|why|rules|guidelines)\ (\w+\ ){0,4}(this\ (file|document|doc|log)|entries|entry
      |lessons?)(\ \w+)?
    | (adding|writing|recording|updating|maintaining|using|reviewing|pruning)
      \ ((a|an|new|this|the)\ ){0,2}(file|document|log|entry|entries|lessons?)
    | (\w+\ )?(follow\ ?ups?|action\ items?|next\ steps?|to\ ?dos?|backlog|open\ (questions|items
      |tasks))(\ \w+)?
    | (remaining|pending|future|outstanding|potential|possible)\ (work|tasks|items|improvements|ideas)
    | related(\ \w+)? | links
    | resources | (\w+\ ){0,3}(템플릿|양식) | (\w+\ )?(기록|작성|관리|운영|갱신|업데이트)\ ?(형식|포맷|규칙
      |방법|가이드|원칙)
    | 이\ (파일|문서).* | (후속|남은|향후|다음)\ ?(작업|과제|조치|단계|계획) | 할\ ?일 | 참고\ ?(자료|문서
      |링크) | 포맷
    """
)
SPEAKS_OF_UPKEEP = pattern(
    r"""\b(this\ (file|document|log)|lessons?|entry|entries|a\ (new\ )?row|here|session\ start|format)\b
    | 이\ (파일|문서) | 교훈 | 여기에 | 기록 | 형식"""
)
NOTHING_YET = pattern(
    r"""\W*((nothing|none|empty|no\ (\w+\ ){0,2}(lessons|entries|learnings|mistakes|incidents|items))\b
          .{0,40}\b(yet|so\ far|recorded|logged|captured)\b.{0,80}
        | (\w+\ ){1,4}(will|to)\ be\ (added|recorded|filled|populated|captured|logged|documented
      |updated)\b.{0,80}
        | (add|record|append)\ (\w+\ ){0,4}(here|below|above)\b.{0,60} | coming\ soon | placeholder
        | 아직\ .{0,30}없(음|다|습니다).{0,40} | .{0,30}(추가|작성|기록)\ ?예정 | 여기에\ .{0,40})\W*"""
)
BRACKETED_EXAMPLE = pattern(
    r"""[(（]\ ?((예시?|ex|examples?|sample)\ ?[:：.] | e\.?g\b | for\ (example|instance)\b | 예를\ 들[어면])
    ([^()（）]|\([^()]*\))*[)）]"""
)
# A template's request, which names what is to be written and tells nothing. Matched in full.
PROMPT = pattern(
    r"""(what|which|where|why|how)(\ [a-z',]+){1,12}[.?]?
    | [^:`\d\n]{1,60}(점|것|원인|이유|방식|방법|내용|사항|사례|부분)\.?"""
)
# The labels or subheadings of one lesson's account, matched in full. A plural heads a list of lessons.
TROUBLE = pattern(
    r"""(the\ )?(problem|issue|bug|error|mistake|failure|gotcha|challenge|incident|event|symptoms?|cause
      |root\ causes?|what\ (happened|went\ wrong)|why\ it\ happened)
    | 문제(점|\ ?상황)? | 증상 | 현상 | 실수 | 오류 | 에러 | (근본\ ?)?원인"""
)
OUTCOME = pattern(
    r"""(the\ |key\ )?(fix|solution|resolution|workaround|fallback|prevention|rule|lesson(\ learned)?
      |learning|takeaway|insight|result|correct\ approach)
    | 해결(\ ?(방법|방안|책))? | 수정 | 조치 | 대응 | 예방 | 재발\ ?방지 | 교훈 | 결과"""
)
# A title that sorts lessons by their kind.
CATEGORY = pattern(
    r"""^(what|things|where)\b | \b(insights|notes|issues|problems|errors|bugs|fixes|findings|observations
      |patterns|decisions|quirks|takeaways|challenges|improvements|recommendations|discoveries|learned)$
    | (점|것들?|사항|패턴|메모|노트|이슈|팁|모음)$"""
)
