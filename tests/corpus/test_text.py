import os
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus.documents import Document
from corpus.text import Analyzer
from corpus.text.analyzer import MAX_QUERY_TERMS
from corpus.text.lexicon import REGIONAL_WORDS, TAIWAN_SPELLINGS
from corpus.text.tokens import ASCII_TOKEN, MAX_TERM_LENGTH, TOKEN

analyzer = Analyzer()
thorough = settings(max_examples=300)
fragments = st.sampled_from([*"aZ09 .-_'+#/&\0\ud800\u200b\u0301ßİ㈱", "the", "打印机", "滑鼠", "網路", "x" * 70])
any_text = st.text(st.characters(exclude_categories=())) | st.lists(fragments).map("".join)


def finds(query, text):
    return bool(set(analyzer.analyze_query(query).terms) & set(analyzer.analyze(text).terms))


def test_a_document_has_every_word_followed_by_its_parts():
    text, words, terms = analyzer.analyze("  Resetting the  Wi-Fi\n打印機")
    assert text == "resetting the wi-fi 打印机"
    assert words == ["reset", "wi-fi", "打印机"]
    assert terms == ["reset", "the", "wi-fi", "wifi", "wi", "fi", "打印机", "打印", "印机", "打", "印", "机"]


def test_a_query_has_distinct_content_words_before_their_parts():
    _, words, terms = analyzer.analyze_query("How do I print, and print to win10 的笔记本电脑")
    assert words == ["print", "print", "win10", "笔记本电脑"]
    assert terms == ["print", "win10", "笔记本电脑", "win", "10", "笔记", "电脑", "笔记本"]


def test_the_title_is_indexed_twice():
    assert analyzer.index_terms(Document("1", "VPN", "Signing in")) == ["vpn", "vpn", "sign", "in"]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("ＶＰＮ\u3000１０", "vpn 10"),
        ("pass\u200bwo\u00adrd\ufeff", "password"),
        ("Café cafe\u0301 STRASSE Straße", "cafe cafe strasse strasse"),
        ("Wi\u2011Fi won’t “work”", 'wi-fi won\'t "work"'),
        ("p\u0430ssw\u043erd \u0421isco пароль", "password cisco пароль"),
        ("Xbox™ conﬁg", "xbox config"),
        ("⻔禁⽂件", "门禁文件"),
        ("ｶﾞ 한글", "ガ 한글"),
        ("a\0b\ud800c\x1bd", "a b c d"),
        ("怎麼修改密碼", "怎么修改密码"),
    ],
)
def test_text_that_looks_the_same_is_the_same(typed, clean):
    assert analyzer.analyze(typed).text == clean


@thorough
@given(st.text(st.characters(min_codepoint=0xFF01, max_codepoint=0xFF9D) | st.sampled_from("aB ①ﬁ㎒Ⅳ²ß")))
def test_folding_by_character_agrees_with_nfkc(text):
    assert analyzer.analyze(text).text == " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@pytest.mark.parametrize(
    "token", ["C++", "C#", ".NET", "win10", "0x80070005", "ORA-01017", "wi-fi", "192.168.1.1", "R&D", "1/2", "max_size"]
)
def test_a_technical_token_stays_whole(token):
    assert analyzer.analyze(f"({token}), {token}. 安装{token}失败").words[:4] == [
        *[token.lower()] * 2,
        "安装",
        token.lower(),
    ]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("打印", "打印机脱机处理"),
        ("电脑", "笔记本电脑申请"),
        ("卡", "门禁卡补办"),
        ("滑鼠", "鼠标没有反应"),
        ("鼠标", "滑鼠沒有反應"),
        ("伺服器", "服务器重启申请"),
        ("怎麼修改密碼", "怎么修改密码"),
        ("印表機", "打印机脱机"),
        ("檔案", "恢复文件"),
        ("帐号", "账号被锁定"),
        ("outlook", "Outlook2016邮箱"),
        ("邮箱", "Outlook2016邮箱"),
        ("80070005", "Error 0x80070005"),
        ("ora01017", "ORA-01017"),
        ("01017", "ORA-01017"),
        ("wifi", "Wi-Fi"),
        ("e-mail", "emails"),
        ("win 10", "Win10"),
        (".net", "ASP.NET"),
        ("printers", "the printer's tray"),
        ('error: "cannot open C:\\Users', "Cannot open C:\\Users\\Public"),
        ("-flushdns", "Run ipconfig /flushdns"),
        ("IT", "Contact IT"),
        ("to do", "Microsoft To Do"),
        ("怎么办", "忘记密码怎么办"),
    ],
)
def test_finds(query, text):
    assert finds(query, text)


@pytest.mark.parametrize(
    ("query", "text"),
    [("the vpn", "the printer"), ("打印机", "手机"), ("1-2", "12"), ("0x80070005", "0x800f081f"), ("文件", "文档")],
)
def test_does_not_find(query, text):
    assert not finds(query, text)


def test_it_and_negations_are_content():
    assert analyzer.analyze_query("IT support").words == ["it", "support"]
    for query in ("won’t start", "cannot start", "does not start", "doesnt start"):
        assert analyzer.analyze_query(query).words == ["not", "start"]


@pytest.mark.parametrize("query", ["", "   ", ">>>", "*", "\u200b", "？！"])
def test_punctuation_is_no_query(query):
    assert analyzer.analyze_query(query).terms == []


@pytest.mark.parametrize(
    "text",
    [
        *("文件", "程序", "人事档案", "乾坤", "光滑鼠标垫", "排列印刷", "方程式", "软体动物", "刊登出来", "赶快取消"),
        *("内网域名", "无线网路由器", "当机器重启", "显示卡顿", "勾选单个", "数字元素", "用命令列出文件", "简介面试"),
    ],
)
def test_simplified_text_is_left_as_it_is(text):
    analysis = analyzer.analyze(text)
    assert analysis.text == text
    assert all(term in text for term in analysis.terms)


def test_every_regional_word_reads_as_the_mainland_one():
    for regional, mainland in (TAIWAN_SPELLINGS | REGIONAL_WORDS).items():
        assert analyzer.analyze(regional).terms == analyzer.analyze(mainland).terms


def test_a_huge_query_keeps_its_first_words():
    terms = analyzer.analyze_query(" ".join(f"host{number}" for number in range(5000))).terms
    assert terms == [f"host{number}" for number in range(MAX_QUERY_TERMS)]


@thorough
@given(any_text)
def test_any_text_gives_terms_that_an_engine_takes(text):
    document, query = analyzer.analyze(text), analyzer.analyze_query(text)
    assert document.text.encode().decode() == query.text
    assert document.words == query.words
    assert set(query.words) <= set(document.terms)
    assert len(set(query.terms)) == len(query.terms)
    assert all(term.split() == [term] and len(term) <= MAX_TERM_LENGTH for term in document.terms + query.terms)


@thorough
@given(st.text("ab1 .-_'+#/&"))
def test_the_ascii_pattern_is_only_a_shortcut(text):
    assert ASCII_TOKEN.findall(text) == [spelling for _, spelling in TOKEN.findall(text)]


def test_threads_agree():
    texts = [f"printing{'s' * number} 打印机{number}號脫機 relational{number}" for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(Analyzer().analyze, texts)) == list(map(analyzer.analyze, texts))


def test_chinese_is_loaded_late_quietly_and_with_no_cache_file(tmp_path):
    script = """
import sys
from corpus.text import Analyzer
analyzer = Analyzer()
analyzer.analyze("café")
assert not {"jieba", "opencc"} & set(sys.modules)
analyzer.warm()
assert {"jieba", "opencc"} <= set(sys.modules)
"""
    run = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
    assert not list(tmp_path.iterdir())
