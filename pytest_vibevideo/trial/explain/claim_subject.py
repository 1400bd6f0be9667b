"""Whether a statement is of the whole video, and not of a scene, a track or the work.

Parts have endless names, so only the words used of a whole video are listed. With any other word, the answer is no.
"""

import re

_ENGLISH = """
    i ve we it its s this that here the a an my your is are was has have been be at to in as of and with for now also
    made created produced rendered delivered finished completed complete done ready saved wrote written exported built
    encoded generated verified confirmed checked measured normalised normalized mastered runs lasts plays ffprobe shows
    reports final full whole total overall exactly about around roughly approx approximately video film movie clip
    animation animated narrated explainer lesson output deliverable delivery result file master mix format spec specs
    resolution size dimensions frame frames rate framerate count duration length runtime run time long bitrate mean
    average peak loudness integrated audio sound stereo mono vertical horizontal portrait landscape constant progressive
    h mp avc aac lc yuv libx high codec faststart cfr hd fps p k x px pixels per m min mins minute minutes sec secs
    second seconds mb mib mbps mbit khz hz lufs lkfs
    all every two three four five six seven eight nine ten hard technical required automated task json check checks
    requirements criteria constraints specification specifications pass passes passed met meets satisfied satisfies
    matches complies conforms against fully compliant
"""
_CHINESE = """
    视频 成片 影片 动画 最终 输出 文件 交付 完成 生成 制作 导出 分辨率 尺寸 帧率 时长 全长 大小 码率 响度 格式 编码 规格
    要求 检查 全部 所有 各项 通过 满足 达标 符合 技术 分钟 每秒 已 为 是 的 了 共 总 约 均 帧 秒 分
"""
_WORDS = frozenset(_ENGLISH.split())
_KNOWN = re.compile("|".join((r"[\w./-]*\.mp4", *_CHINESE.split())), re.ASCII)
_CLAUSE_END = re.compile(r"[,;:()|，；：（）—]|\b(?:about|on|of|that|which|with|and|explaining|showing)\b")


def is_of_the_whole(figure: re.Match[str]) -> bool:
    """Judged from the sentence up to the figure, and the rest of the figure's own clause."""
    rest = _CLAUSE_END.split(figure.string[figure.end() :].lower(), maxsplit=1)[0]
    words = _KNOWN.sub(" ", figure.string[: figure.end()].lower() + rest)
    return _WORDS.issuperset(re.findall(r"[^\W\d_]+", words))
