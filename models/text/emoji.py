"""Emoji and emoticons, reduced to the two words that the network knows: a smile and a frown."""

SMILE, FROWN = ":)", ":("

EMOTICON = r"[:;=]['’]?-?(?:\)+|\(+)|[:;]-?[DP](?!\w)|:-?/(?![\w/])|</?3(?![\w.]\w|\d)|\^_*\^|-_+-"

_GLAD = frozenset(
    "😀😃😄😁😆😊☺🙂😉😇😍🥰😘😗😙😚😋😎🤩🥳🤗😌😻😺🤤👍👌👏🙌💪🤘🫶✅✔☑💯🔥✨⭐🌟🎉🏆🥇🔝"
    "❤♥♡❣🧡💛💚💙💜🖤🤍🤎🩷🩵💕💞💓💗💖💘💝"
)
_UPSET = frozenset(
    "☹🙁😕😟😞😔😢😭😥😓😰😨😩😫😖😣😠😡🤬😤😒🙄😑😐😬🤢🤮🥴😵😾😿👿🤦👎🖕💩💔❌❎✖🚫⛔🗑"
)


def mood(token: str) -> str | None:
    """The smile or frown that a token stands for, if it is an emoji or emoticon with a mood.

    >>> [mood(token) for token in ("👍", ":-(((", "<3", "📦")]
    [':)', ':(', ':)', None]
    """
    if token in _GLAD or token in _UPSET:
        return SMILE if token in _GLAD else FROWN
    if len(token) > 1 and token[0] in ":;=<^-":
        return FROWN if token[-1] in "(/-" or token == "</3" else SMILE
    return None
