"""How complaints are worded in Korean."""

from ..wording import ComplaintWording

COMPLAINTS = ComplaintWording(
    lead_ins="근데|그런데|하지만|다만|그리고",
    degrees="너무 |조금 |좀 ",
    vague_parts="(?:별로|실망|최악|최고|아쉬|아쉽|반품|환불|비추|추천|만족|좋|감사|후회|단점"
    "|교환|재구매|솔직|일단|귀찮|생각보다|입습|입어요|받고)[가-힣]*"
    "|[\u1100-\u11ff\u3131-\u318e]",  # Lone letters are emoticons, such as tears.
    faults="냄새 소음 보풀",
    scales={
        "size": ("작 타이트 끼 좁 쪼이", "크 커 큰 큽 헐렁 넓"),
        "length": ("짧", "길"),
        "thickness": ("얇", "두꺼 두껍"),
        "weight": ("가벼 가볍", "무거 무겁"),
        "temperature": ("차가 차갑 추워 춥", "뜨거 뜨겁 더워 덥"),
        "brightness": ("어두 어둡", "밝"),
        "loudness": ("조용", "시끄"),
        "hardness": ("부드 물렁", "딱딱 뻣뻣"),
        "speed": ("느리 느려 늦", "빠르 빨라"),
        "height": ("낮", "높"),
        "strength": ("약해 약하", "강해 강하"),
        "saltiness": ("싱거 싱겁", "짜요 짜다"),
        "wetness": ("건조", "기름"),
        "price": ("저렴", "비싸"),
    },
    reversing="안 ?",
    hazards={
        "fire": "불이 [났붙]|화재",
        "melting": "연기|녹[았아]",
        "shock": "감전",
        "explosion": "폭발|부풀",
        "burn": "화상",
        "cut": "다쳤|베었",
        "danger": "위험",
        "allergy": "알레르기|알러지|두드러기",
        "poisoning": "식중독|설사",
        "choking": "질식",
        "debris": "유리|이물질",
        "bedbugs": "빈대",
    },
    script="[\uac00-\ud7a3]",
    spelling_weight=1.8,
)
