"""How a "customers say" paragraph is worded in Chinese."""

from ..wording import SummaryWording

SUMMARY = SummaryWording(
    overall={
        "positive": "顾客总体上表示满意（{reviews:,}条评价）",
        "divided": "总体评价褒贬不一{split}",
        "negative": "顾客总体上不太满意（{reviews:,}条评价）",
    },
    openings={
        "positive": ("顾客称赞{}", "{}也获得好评", "{}同样受到认可"),
        "divided": ("顾客对{}褒贬不一", "对{}的看法也有分歧"),
        "negative": ("有顾客对{}不满意", "也有人批评{}", "还有人不满意{}"),
    },
    many_complain="不少顾客对{}不满意",
    details={"positive": "，常提到{}", "divided": "，差评中提到{}", "negative": "，提到{}"},
    counted="{subject}（{reviews:,}条评价）",
    split="（{reviews:,}条评价中{positive:,}条满意、{negative:,}条不满意）",
    detail="“{descriptor}”（{reviews:,}条）",
    comma="、",
    and_="和",
    or_="或",
    stop="。",
)
