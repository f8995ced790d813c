"""How complaints are worded in English."""

from ..wording import ComplaintWording

_FAULT = "problem|issue|complaint|downside|down side|drawback|draw back|negative|con|thing|gripe"
_VAGUE = """
    able absolutely acceptable amazing annoying anymore arrive arrived average avoid awesome awful
    back bad badly beautiful believe best better bit bought bummed bummer buy buying came care
    complaint completely con crap cute day deal disappoint disappointed disappointing disappointment
    dislike downside drawback enjoy enjoyed enjoying excellent excited expect expectation expected
    expecting experience extremely fan fantastic far favorite feel felt find fine first flaw found
    frustrated frustrating fun garbage gave give glad good gorgeous great guess happy hate hated
    highly hope hoped hoping horrible idea impressed impressive improvement issue item junk keep
    keeping kept kind know lb like liked limitation limited little lot love loved lovely loving made
    major make medium meh mistake need negative nice ok okay order ordered overall perfect petite
    pleased poor pretty problem product purchase purchased put reason receive received recommend
    recommended regret regular return returned returning review reviewer right rubbish sad sadly
    satisfied say seem seemed send sending sent shame size slightly somewhat sorry sort star stay
    stayed staying suck suggest super sure terrible thank think thought time took total totally
    tried try trying ugh unfortunately unhappy use used useful useless using want wanted wear wish
    odd strange weird wonderful work worked working worse worst would wow wrong xl xs xxs
"""

COMPLAINTS = ComplaintWording(
    lead_ins=rf"(?:my )?(?:{_FAULT})s?:|(?:"
    r"but|and|so|also|however|although|though|yet|while|except|plus|or|because|since|then|that said"
    r"|unfortunately|sadly|honestly|overall|first|second|finally|otherwise|other than that"
    r"|well|yes|yeah?|anyway|basically|again"
    rf"|(?:the |my |our )?(?:one |only |biggest |main |other |first )+(?:\w+ )?(?:{_FAULT})s?"
    r" (?:(?:\w+'?\w* ){1,6}?)?(?:is|was|are|were)(?: that)?"
    r"|(?:i|we) (?:do |did |just |also )?(?:think|thought|found|find|feel|felt|agree|noticed)"
    r"(?: that| like)|i (?:do )?think|(?:please )?(?:note|be aware|beware|keep in mind)(?: that)?"
    r"|as (?:others?|another) (?:\w+ ){0,2}(?:said|mentioned|noted|stated)"
    r")\b(?!-)",
    trailing=r"\b(?:though|however|unfortunately|as well|at all|lol|(?:for|on) (?:me|us)"
    r"|for my (?:taste|liking)|in my opinion)\b",
    degrees=r"\b(?:a (?:little|tad|wee|tiny) bit|a (?:little|bit|tad|touch)|kind of|sort of|kinda"
    r"|slightly|somewhat|very|really|extremely|incredibly|super|quite|rather|just|also|definitely"
    r"|totally|completely|absolutely|actually|simply|wa+y+(?= too?\b)|much(?= too\b)|pretty(?= \w)"
    r"|sometimes|occasionally|at times|unfortunately) ",
    rewordings=(
        (r"\b(?:she|her|he|they)\b", "it"),
        (r"\b(is|was|are|were)n'?t\b", "is not"),
        (r"\b(?:was|are|were)\b|(?<=\bit)'s\b", " is"),
        (r"\bun(?!der|i)(?=\w{3,}(?:able|ing|ful|friendly|ive|al)\b|friendly|clean)", "not "),
        (r"\b(?:runs?|ran|running|fits?) (?:too )?(?=(?:small|large|big|huge|tight)\b)", "is too "),
        (r"\b(?:is (?:too |so )?|too )(?:big|huge|enormous|gigantic|large)\b", "is too large"),
        (r"^(?:so )?(?:big|huge|enormous|gigantic|large)$", "it is too large"),
        (r"\bnot clean\b|\bfilthy\b", "dirty"),
        (r"\bdis+ap+oint", "disappoint"),
    ),
    any_product="product item device unit purchase",
    vague_words=_VAGUE,
    faults="smell smelled odor odour noise stain mold mould bug roach cockroach dirt dust leak "
    "crack scratch lag glitch buffering glare pilling",
    bare_subjects=r"(?:is|was) (?!it |this |not )|(?:it|this|these|they|she)"
    r"(?:(?: is| was| are| were|['’]s|['’]re) (?:just )?| (?=runs? |doesn))",
    hedges=r"(?:a (?:little bit|little|bit|tad)|very|super|really|kind of|kinda|also|still"
    r"|extremely|pretty(?= \w+$)|quite|slightly|somewhat|rather) ",
    story_openings=r"(?:i|we|my|our|he|they|if|when|there (?:is|was|are|were) (?!no))\b",
    scales={
        "size": (
            "small smaller tiny tight tighter tightly snug narrow cramped undersized"
            " constricting restrictive skimpy",
            "large larger big bigger huge enormous gigantic giant massive loose looser baggy"
            " wide wider roomy oversized voluminous tent swimming spacious",
        ),
        "length": ("short shorter cropped", "long longer"),
        "thickness": ("thin thinner flimsy sheer", "thick thicker"),
        "weight": ("lightweight", "heavy heavier bulky"),
        "temperature": (
            "cold colder freezing chilly lukewarm",
            "hot hotter warm warmer overheats scalding",
        ),
        "brightness": ("dark darker dim dull muted", "bright brighter lighter neon blinding"),
        "loudness": ("quiet quieter faint", "loud louder noisy"),
        "hardness": ("soft softer mushy saggy", "hard firm stiff"),
        "speed": ("slow slower slowly late", "fast faster early"),
        "height": ("low lower", "high higher"),
        "strength": ("weak weaker", "strong stronger overpowering"),
        "saltiness": ("bland tasteless flavorless", "salty"),
        "wetness": ("dry", "wet soggy greasy oily"),
        "price": ("cheap cheaper inexpensive affordable", "expensive pricey pricy overpriced"),
        "cooking": ("undercooked raw underdone", "overcooked burnt overdone"),
    },
    # The first of these is the name of a size.
    not_measures=r"\b(?:the|a|an|size|extra|x|petite|usual|in) (?:small|large)\b"
    r"(?= (?:is|was|and|but|in|would|fits?|it|i|because|for|to|which|size|petite)\b|\W*$|[,.])"
    r"|\bhard (?:to|time)\b|\b(?:big|huge) (?:deal|fan|problem|issue|disappointment|mistake)"
    r"|\b(?:no|any) longer\b|\b(?:as|how) long\b|\bhot (?:tub|spot|breakfast)\b|\bdry clean"
    r"|\b(?:i am|i'm|im) (?:\w+ )?(?:short|small|large|big|tiny)\b",
    reversing=r"(?:\bnot|n't|\bno|\bnever|\bwish|\bneeds?|\bneeded|\bcould be|\bshould be"
    r"|\bprefer\w*)"
    r"(?: (?:it|they|the \w+|was|were|is|be|been|had|have|to|a|bit|little|very|as|so|get|that))* ",
    sizing_up=r"\bsiz(?:e|ed|ing) up\b|\bup (?:a|one|two) sizes?\b",
    sizing_down=r"\bsiz(?:e|ed|ing) down\b|\bdown (?:a|one|two) sizes?\b",
    hazards={
        "fire": "fire|flame|ignit|burst|blaze",
        "melting": r"(?:start|beg)\w+ (?:to )?smok|smoke (?:came|pour)|melt|scorch",
        "shock": "spark|shock|electroc",
        "explosion": "sw[eo]ll|bulg|explo|blew",
        "burn": "burn|scald|blister",
        "cut": r"\bcut m|slic|bleed|bled|injur|stitches",
        "danger": "danger|hazard",
        "allergy": "allergic|rash|hives",
        "poisoning": r"poison|made \w+ (?:\w+ )?sick|threw up|vomit|diarrh",
        "choking": "chok|swallow",
        "debris": "glass|metal|shard",
        "bedbugs": r"bed ?bug|\bbites\b|bitten",
    },
)
