"""The words that a search leaves out of a question."""

STOP_WORDS = frozenset(
    """
    a about above after again against all also am an and another any anything are as at be because been before being
    below between both but by can cannot could did do does doing down during each either else ever few for from further
    had has have having he her here hers herself him himself his how i if in into is it its itself just me might more
    most must my myself no nor not now of off on once only onto or other our ours ourselves out over own please same
    shall she should so some something such than that the their theirs them themselves then there these they this those
    through to too toward towards under until up upon us very was we were what when where whether which while who whom
    whose why will with within would yet you your yours yourself yourselves
    """.split()  # noqa: SIM905
)

# Chinese and Japanese have no spaces, so these are cut out of a question before it is split into pairs.
CJK_QUESTION_WORDS = tuple(
    """
    为什么 為什麼 是不是 有没有 怎么样 什么时候 怎么办 怎么 怎麼 怎样 什么 什麼 如何 哪里 哪裡 哪个 哪些 多少 是否
    我们 我們 你们 他们 这个 那个 请问 关于 可以 应该 一下 的 了 吗 嗎 呢 吧 是 谁 誰 我 你 他 她 何
    """.split()  # noqa: SIM905
)
