"""How complaints are worded in Chinese."""

from ..wording import ComplaintWording

COMPLAINTS = ComplaintWording(
    lead_ins="但是|但|不过|而且|就是|可是|还有|然后|另外|结果",
    degrees="非常|特别|实在|真心|简直|真的|真是|有点",
    rewordings=((r"[\d一二两俩三四五六十个多半]+(?:小时|分钟)", "两个小时"), ("难吃", "不好吃")),
    vague_parts="非常|特别|实在|真心|简直|真的|真是|比较|有点|一点|再也|以后|下次|不会|一般"
    "|失望|差评|好评|垃圾|无语|退货|后悔|推荐|满意|喜欢|不错|东西|感觉|觉得|总体|购物|体验"
    "|一次|可以|什么|怎么|真|差|好|棒|烂|坑|买|最|超级|超|极|再|般|点|来|行|样",
    faults="噪音 异味",
    story_openings="我",
    scales={
        "size": ("小 紧 瘦 窄 挤", "大 松 宽"),
        "length": ("短", "长"),
        "thickness": ("薄 稀", "厚 稠"),
        "weight": ("轻", "重"),
        "temperature": ("冷 凉", "热 烫"),
        "brightness": ("暗 深", "亮 浅"),
        "loudness": ("安静", "吵"),
        "hardness": ("软", "硬"),
        "speed": ("慢 迟", "快 早"),
        "height": ("低", "高"),
        "strength": ("弱", "强 浓"),
        "saltiness": ("淡", "咸"),
        "wetness": ("干", "湿 油"),
        "price": ("便宜", "贵"),
        "cooking": ("夹生", "糊 焦"),
    },
    not_measures="小时|小哥|快递|大家|大概|严重|重新|干净|漂亮|赶紧",
    reversing="[不没][够太是很怎么]{0,2}",
    hazards={
        "fire": "着火|起火|火灾|自燃",
        "melting": "冒烟|熔|烧[坏焦化]",
        "shock": "触电|漏电|火花",
        "explosion": "爆炸|鼓包|膨胀",
        "burn": "烫伤|烧伤",
        "cut": "割[破伤]|划伤|受伤",
        "danger": "危险|隐患",
        "allergy": "过敏|疹",
        "poisoning": "拉肚子|腹泻|中毒",
        "choking": "窒息|噎",
        "debris": "玻璃|铁丝|钢丝|异物",
        "bedbugs": "臭虫",
    },
    script="[\u3400-\u9fff]",
    spelling_weight=0.8,
)
