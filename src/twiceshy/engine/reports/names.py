"""Display names, in the user's language, for values that JSON and options spell in English."""

from twiceshy.core.language import tr
from twiceshy.core.lessons import Kind, Status, Tier

_IN_CHINESE: dict[str, str] = {
    Status.CANDIDATE: "候选",
    Status.ACTIVE: "生效",
    Status.HELD: "暂扣",
    Status.RETIRED: "已停用",
    Status.REJECTED: "已拒绝",
    Tier.HOT: "热层",
    Tier.WARM: "温层",
    Tier.COLD: "冷层",
    Kind.COMMAND_FAILURE: "命令失败",
    Kind.API_ERROR: "API 错误",
    Kind.KNOWLEDGE_OUTDATED: "知识过时",
    Kind.CAPABILITY_GAP: "能力缺口",
    Kind.BETTER_APPROACH: "更好的做法",
    Kind.USER_CORRECTION: "用户纠正",
    Kind.PREFERENCE: "偏好",
    Kind.FACT: "事实",
    Kind.REFLECTION: "反思",
}
_REDACTIONS_IN_CHINESE = {
    "api_key": "API 密钥",
    "authorization": "认证信息",
    "card_number": "卡号或账号",
    "certificate": "证书",
    "cookie": "Cookie",
    "custom": "自定义内容",
    "email": "邮箱",
    "home_path": "主目录路径",
    "identity_number": "证件号码",
    "internal_host": "内网主机名",
    "jwt": "JWT",
    "password": "密码",
    "personal_name": "姓名",
    "phone": "电话号码",
    "private_ip": "内网 IP",
    "private_key": "私钥",
    "random_token": "随机令牌",
    "secret": "机密值",
    "url_credentials": "URL 中的凭据",
    "webhook": "Webhook 地址",
}


def of(value: str) -> str:
    """Return the display name of a status, a tier or a kind of lesson."""
    return tr(value, _IN_CHINESE.get(value, value))


def in_words(value: str) -> str:
    return of(value).replace("_", " ")


def of_redaction(kind: str) -> str:
    return tr(kind.replace("_", " "), _REDACTIONS_IN_CHINESE.get(kind, kind))
