"""How a "customers say" paragraph is worded in English."""

from ..wording import SummaryWording

SUMMARY = SummaryWording(
    overall={
        "positive": "Customers speak well of it overall ({reviews:,} reviews)",
        "divided": "Overall opinion is divided{split}",
        "negative": "Customers are unhappy with it overall ({reviews:,} reviews)",
    },
    openings={
        "positive": ("Customers praise {}", "They also like {}", "They speak well of {}"),
        "divided": (
            "Opinion is divided on {}",
            "It is also divided on {}",
            "Views on {} are mixed too",
        ),
        "negative": ("Some complain about {}", "Others criticise {}", "Some fault {}"),
    },
    many_complain="Many complain about {}",
    details={
        "positive": ", describing {term} as {}",
        "divided": ", with critics calling {term} {}",
        "negative": ", calling {term} {}",
    },
    counted="{subject} ({reviews:,} reviews)",
    split=" ({reviews:,} reviews: {positive:,} positive, {negative:,} negative)",
    detail="{descriptor} ({reviews:,})",
    comma=", ",
    and_=" and ",
    or_=" or ",
    stop=". ",
    subject="the {}",
    special_subjects={
        "ease of use": ("how easy it is to use", "its ease of use", "how hard it is to use"),
        "performance": ("how well it works", "how well it works", "how it performs"),
        "noise": ("how quiet it is", "the noise level", "noise"),
        "description": (
            "how well it matches its description",
            "how well it matches its description",
            "how it is described",
        ),
        "check in": ("the check-in",) * 3,
        "returns": ("how returns are handled",) * 3,
        "safety": ("how safe it is", "its safety", "its safety"),
        "washing": ("how it washes",) * 3,
        "comfort": ("how comfortable it is", "comfort", "discomfort"),
    },
)
