"""How a "customers say" paragraph is worded in Korean."""

from ..wording import SummaryWording

# Every particle here has one form, whatever sound the word before it ends in. No reviewer's words
# are quoted, since the tagger's opinion words are often stems, which cannot stand alone.
SUMMARY = SummaryWording(
    overall={
        "positive": "전반적으로 만족한다는 평가입니다(리뷰 {reviews:,}건)",
        "divided": "전반적인 평가는 엇갈립니다{split}",
        "negative": "전반적으로 아쉽다는 평가입니다(리뷰 {reviews:,}건)",
    },
    openings={
        "positive": ("{}에 대한 호평이 있습니다", "{}도 좋은 평가를 받습니다"),
        "divided": ("{}에 대해서는 의견이 엇갈립니다", "{}에 대한 평가도 나뉩니다"),
        "negative": ("{}에 대한 불만이 있습니다", "{}에 대한 지적도 있습니다"),
    },
    many_complain="{}에 대한 불만이 많습니다",
    counted="{subject}(리뷰 {reviews:,}건)",
    split="(리뷰 {reviews:,}건 중 긍정 {positive:,}건, 부정 {negative:,}건)",
    comma=", ",
    and_=", ",
    or_=", ",
    stop=". ",
)
