"""The usual Chinese forms of an answer, put into the English words that the reader knows.

This is no translation: the order of the words stays, and other characters stay as they are.
"""

import re

_HAN = re.compile(r"[\u4e00-\u9fff]")
_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_POWERS = {"十": 10, "百": 100, "千": 1000}
_DIGIT = f"[{''.join(_DIGITS)}]"
_WHOLE = f"[{''.join(_DIGITS)}十百千]{{1,9}}"
_COUNTER = "[个把张件台扇盏只条块座辆盆幅面根本部组套]"
_UNIT = "(?:平方|平米|厘米|公分|毫米|分米|公尺|英尺|英寸|米)"
# Elsewhere these characters are parts of words, as in 一共 (in all) and 十分 (very).
_NUMERAL = re.compile(
    rf"(?<![每第这那另同某任唯下上])(?P<whole>{_WHOLE})(?:点(?P<decimals>{_DIGIT}{{1,6}}))?"
    rf"(?=多?(?:{_COUNTER}|{_UNIT})|[到至]{_WHOLE}|(?:(?<!一)|(?<=[十百]一))(?:[。.,]|$))"
    rf"|(?:^|(?<=[是为:]))(?P<one>一)(?=[。.]|$)"
)
_PART_OF_METRE = re.compile(
    rf"(?<=\d)米(?P<part>半|(?:{_DIGIT}|\d){{1,2}})(?![\d.十]|{_COUNTER}|{_UNIT}| ?[a-z]|般|共|样|些)"
)
_REWRITES = [
    (re.compile(pattern), english)
    for pattern, english in (
        (r"第 ?(?:\d+|[一二三四五六七八九十]+) ?[帧步张]|\d+ ?帧", " frame "),
        (r"半米", "0.5米"),
        (rf"(?<=\d) ?{_COUNTER}(?!积)", " "),
        (r"(?<=\d) ?多(?=平|米|厘|公)|(?<=\d)米多", "+"),
        (r"(?<=\d) ?平方?(?![方米均])", "平方米"),
        (r"没有(?![看在发])(?=[^。,])", " there is no "),
        (r"(?<=\d) ?[到至] ?(?=\d)", " to "),
        (r"(?<![A-Za-z])([A-H]) ?(?:选项|项)", r" option \1 "),
        (r"(?:^|(?<=[。\n]))(?:是的?|对的?)(?=[。,!]|$)", " yes "),
        (r"(?:^|(?<=[。\n:]))(?:不是的?|否|不会|没有|不)(?=[。,!]|$)", " no "),
        (r"(?:(?<=[。,\n!])|(?<=\.\.\.))(?:不对|错了)(?=[。,!])", " wait, wrong "),
        (r"(?:不[能应会要该可以]{0,3}|别)选择?", " rule out "),
        (r"(?:如果|假如|若)选择?", " if "),
        (r"选择?[为是]?(?![项择])", " I choose "),
        (r"[向往朝](?=[左右前后])", ""),
        (r"(?<=[A-H)]) ?(?:是对的|对)(?=[。,]|$)", " is correct "),
    )
]
_GLOSSARY = {
    # Verdicts
    "final answer": "最终答案 最后答案",
    "answer": "答案 正确选项 正确答案 回答",
    "answer:": "答:",
    "option": "选项",
    ", so": "因此 所以 因而 故 综上所述 综上 总之 可见 由此 于是 综合来看 也就是说 这说明 说明",
    "total": "一共 总共 共计 总计 合计 共有 总数 加起来 相加 共 总 整个 整体 合起来",
    "rounded": "取整后 取整 四舍五入后 四舍五入",
    "estimate": "估计 估算 推测 判断 结论 结果 得出 得到 算出 取",
    "is correct": "是正确的 正确 符合题意",
    "is wrong": "不对 不正确 错误 不符合 是错的",
    "rule out": "排除",
    # Second thoughts and refusals
    ". wait,": "等等 等一下 更正 纠正 再想想 重新 再检查 再看 再数 再确认",
    "confirmed": "没错 无误 没问题",
    "cannot tell": "无法确定 无法判断 无法估计 无法估算 无法回答 无法测量 无法得知 无法给出 无法准确"
    " 不能确定 难以判断 难以确定 不确定 不知道 看不清 看不出 没法判断 没法确定",
    # Joining words
    "is": "是 为 应该是 应为 就是 等于 位于 有",
    "not": "不是 不 没有 没 并非 而非",
    "because": "因为 由于",
    "at first": "原本 起初 一开始 乍看 最初",
    "if": "如果 假如 若",
    ", although": "虽然 尽管",
    ", but": "但是 但 不过 然而 而",
    "or": "或者 或 还是",
    "and": "和 与 以及 及",
    "then": "然后 接着 再 最后 先 首先 依次",
    "than": "比",
    "about": "大约 大概 大致 约 左右 差不多 即",
    "also": "还有 另有 另外 此外",
    "adding": "加上",
    "subtracting": "减去 扣除",
    "typically": "通常 一般 标准 常见 普通",
    "reference": "参照 参考",
    "each": "每",
    "error": "误差",
    "more than": "超过",
    "at least": "至少",
    "at": "在",
    "I": "我们 我",
    "you": "你",
    "it": "它们 它 两者 二者 其 这",
    "might": "可能",
    "": "的 了 应该 应当 可以 只",
    # What is asked
    "closest": "最近 最靠近 最接近",
    "closer": "更近 较近 更靠近",
    "farthest": "最远",
    "farther": "更远 较远 太远 很远",
    "biggest": "最大",
    "bigger": "更大",
    "longest": "最长边 最长 最大尺寸",
    "long": "长度 长",
    "wide": "宽度 宽",
    "tall": "高度 高",
    "deep": "深度 深",
    "distance": "距离 距 相距 间距 间隔 相隔",
    "moved": "移动 位移",
    "centre": "中心",
    "area": "面积",
    "number": "数量",
    "how many": "多少 几",
    "which": "哪",
    "order": "顺序",
    "left": "左手边 左边 左侧 左方 左",
    "right": "右手边 右边 右侧 右方 右",
    "front": "前方 前面 前侧 前",
    "back": "后方 后面 后侧 身后 后",
    "turn": "转",
    "after": "之后",
    "before": "之前",
    "beside": "旁边 旁 附近 周围",
    # Units
    "m2": "平方米 平米 平方公尺",
    "sq ft": "平方英尺",
    "cm": "厘米 公分",
    "mm": "毫米",
    "dm": "分米",
    "m": "米 公尺",
    "ft": "英尺",
    "inches": "英寸",
    # What a room holds
    "room": "房间里 房间内 房间中 房间 屋里 室内",
    "space": "空间",
    "video": "视频中 视频",
    "camera": "相机 摄像机 镜头 摄像头",
    "object": "物体 物品",
    "bedroom": "卧室",
    "kitchen": "厨房",
    "bathroom": "卫生间 浴室",
    "hallway": "走廊 过道 玄关",
    "balcony": "阳台",
    "chair": "椅子",
    "table": "桌子 餐桌",
    "coffee table": "茶几",
    "desk": "书桌",
    "sofa": "沙发",
    "stool": "凳子",
    "nightstand": "床头柜",
    "bed": "床",
    "tv": "电视机 电视",
    "door": "门",
    "window": "窗户 窗",
    "lamp": "台灯 灯",
    "cabinet": "柜子 橱柜",
    "bookshelf": "书架",
    "refrigerator": "冰箱",
    "stove": "炉灶 炉子 灶台",
    "sink": "水槽 洗手池",
    "toilet": "马桶",
    "bathtub": "浴缸",
    "washer": "洗衣机",
    "pillow": "枕头",
    "plant": "植物 盆栽",
    "trash can": "垃圾桶",
    ".": "。",
    ",": "、",
}
_ENGLISH = {form: english for english, forms in _GLOSSARY.items() for form in forms.split()}
_KNOWN = re.compile(
    "|".join(sorted(_ENGLISH, key=len, reverse=True)) + rf"|(?<!\d)[,:;]|[,:;](?!\d)|{_HAN.pattern}"
)
_BEFORE_STOP = re.compile(r" +(?=[.,;:!?])")


def _whole_number(numeral: str) -> str:
    if len(numeral) == 2 and numeral[0] in _DIGITS and numeral[1] in _DIGITS:
        first, second = (_DIGITS[each] for each in numeral)
        joint = " or " if second == first + 1 else ""  # 两三 is "two or three"
        return f"{first}{joint}{second}"
    total = 0
    digit = 0
    for character in numeral:
        if character in _POWERS:
            total += (digit or 1) * _POWERS[character]
            digit = 0
        else:
            digit = _DIGITS[character]
    # 一百二 is 120: a last digit stands one place below the power before it.
    place = _POWERS.get(numeral[-2:-1], 10) // 10
    return str(total + digit * place)


def _digits(characters: str) -> str:
    return "".join(str(_DIGITS.get(each, each)) for each in characters)


def _in_digits(numeral: re.Match[str]) -> str:
    whole = _whole_number(numeral["whole"] or numeral["one"])
    if numeral["decimals"]:
        return f"{whole}.{_digits(numeral['decimals'])}"
    return whole


def _with_decimals(metres: re.Match[str]) -> str:
    """1米5 is 1.5 m."""
    return f".{_digits(metres['part'].replace('半', '5'))}米"


def glossed(text: str) -> str:
    """`text` has been through NFKC, so its commas and colons are the ASCII ones."""
    if text.isascii() or not _HAN.search(text):
        return text
    text = _NUMERAL.sub(_in_digits, text)
    text = _PART_OF_METRE.sub(_with_decimals, text)
    for pattern, english in _REWRITES:
        text = pattern.sub(english, text)
    text = _KNOWN.sub(lambda form: f" {_ENGLISH.get(form[0], form[0])} ", text)
    return _BEFORE_STOP.sub("", re.sub(" +", " ", text))
