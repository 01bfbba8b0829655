"""The built-in word lists. A change here changes what is indexed, so it needs a new `analyzer.RULES_VERSION`."""


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def _pairs(listing: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in listing.split())


# Short on purpose. `it` (IT), `us`, `who`, `not`, `no`, `off`, `out`, `up` and 不 say something at a help desk.
STOP_WORDS = _words("""
    a am an and are as at be been being but by can could did do does for from had has have how i if in into is its
    me my of on or our please should so than that the their them then there these they this those to was we were
    what when where which why will with would you your
    的 地 得 了 着 吗 呢 吧 啊 呀 么 是 在 和 与 及 或 或者 以及 把 被 就 都 也 我 我们 你 您 他 她 它 这 那 这个 那个
    一个 一下 请 请问 怎么 怎样 怎么样 怎么办 如何 什么 为什么 哪里 哪儿 哪些 是否
""")

# `won't start`, `cannot start` and `does not start` all report the same thing.
NEGATIONS = _words("""
    aren't can't cannot cant couldn't couldnt didn't didnt doesn't doesnt don't dont hadn't hasn't hasnt haven't havent
    isn't isnt shouldn't wasn't wasnt weren't won't wont wouldn't
""")

# Taiwan and Hong Kong words, in Simplified characters, that have no other meaning on the mainland.
TAIWAN_WORDS = _pairs("""
    滑鼠:鼠标 伺服器:服务器 印表机:打印机 列印:打印 软体:软件 硬体:硬件 韧体:固件 网路:网络 网际网路:互联网
    区域网路:局域网 乙太网路:以太网 网路卡:网卡 网路线:网线 萤幕:屏幕 荧幕:屏幕 记忆体:内存 硬碟:硬盘 磁碟:磁盘
    光碟:光盘 光碟机:光驱 随身碟:优盘 主机板:主板 显示卡:显卡 音效卡:声卡 晶片:芯片 笔电:笔记本 数据机:调制解调器
    闸道:网关 闸道器:网关 连接埠:端口 位址:地址 网域:域名 频宽:带宽 宽频:宽带 作业系统:操作系统 程式:程序
    应用程式:应用程序 驱动程式:驱动程序 程式码:代码 原始码:源代码 指令码:脚本 函式:函数 字串:字符串 字元:字符
    位元组:字节 演算法:算法 执行绪:线程 执行档:可执行文件 资料夹:文件夹 档名:文件名 副档名:扩展名 巨集:宏 快取:缓存
    伫列:队列 选单:菜单 介面:界面 工作列:任务栏 命令列:命令行 剪贴簿:剪贴板 栏位:字段 解析度:分辨率 画素:像素
    金钥:密钥 登入:登录 登出:注销 重灌:重装 当机:死机 解除安装:卸载 重新命名:重命名 内建:内置 预设值:默认值
    简讯:短信 视讯:视频 视讯会议:视频会议 电邮:邮件 行事历:日历 试算表:电子表格 部落格:博客 骇客:黑客 雷射:激光
    帐号:账号 帐户:账户 帐单:账单 甚么:什么
""")

# Those that are good mainland words too. They are kept, and a query looks for the mainland sense as well.
TAIWAN_SENSES = _pairs("""
    档案:文件 设定:设置 连线:连接 连结:链接 搜寻:搜索 储存:保存 装置:设备 使用者:用户 预设:默认 资讯:信息 讯息:消息
    讯号:信号 资料库:数据库 汇入:导入 汇出:导出 视窗:窗口 远端:远程 防毒:杀毒 影印:复印 专案:项目 重设:重置
""")
