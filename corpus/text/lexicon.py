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

# Taiwan words that have a Traditional character. No Simplified text holds one, so they are replaced anywhere.
TAIWAN_SPELLINGS = _pairs("""
    印表機:打印机 軟體:软件 軟體動物:软体动物 硬體:硬件 韌體:固件 網路:网络 網際網路:互联网 區域網路:局域网
    乙太網路:以太网 網路卡:网卡 網路線:网线 螢幕:屏幕 記憶體:内存 光碟機:光驱 磁碟機:驱动器 隨身碟:u盘 主機板:主板
    顯示卡:显卡 筆電:笔记本 數據機:调制解调器 閘道:网关 閘道器:网关 連接埠:端口 網域:域名 頻寬:带宽 寬頻:宽带
    作業系統:操作系统 程式碼:代码 原始碼:源代码 指令碼:脚本 位元組:字节 執行緒:线程 資料夾:文件夹 資料庫:数据库
    副檔名:扩展名 佇列:队列 選單:菜单 剪貼簿:剪贴板 金鑰:密钥 當機:死机 解除安裝:卸载 預設值:默认值 簡訊:短信
    視訊:视频 行事曆:日历 試算表:电子表格 駭客:黑客
""")

# Those that look the same in both scripts, and other spellings. Replaced only as whole words: not in 光滑鼠标垫.
REGIONAL_WORDS = _pairs("""
    滑鼠:鼠标 伺服器:服务器 列印:打印 硬碟:硬盘 磁碟:磁盘 光碟:光盘 晶片:芯片 位址:地址 程式:程序 应用程式:应用程序
    驱动程式:驱动程序 函式:函数 字串:字符串 字元:字符 演算法:算法 巨集:宏 快取:缓存 介面:界面
    解析度:分辨率 登入:登录 登出:注销 重灌:重装 部落格:博客 雷射:激光
    帐号:账号 帐户:账户 帐单:账单 甚么:什么
""")

# Those that a mainland writer may use too. They are kept, and a query looks for the usual mainland word as well.
REGIONAL_SENSES = _pairs("""
    档案:文件 设定:设置 连线:连接 连结:链接 搜寻:搜索 储存:保存 装置:设备 使用者:用户 预设:默认 资讯:信息 讯息:消息
    讯号:信号 汇入:导入 汇出:导出 视窗:窗口 远端:远程 防毒:杀毒 影印:复印 专案:项目 重设:重置 电邮:邮件 荧幕:屏幕
    网路:网络 软体:软件 硬体:硬件 印表机:打印机 记忆体:内存 资料夹:文件夹
""")
