"""The Vim files, in Vim; and that they and the TextMate grammar know the words that tdfc knows."""

import itertools
import json
import re
import unittest

from support import SOURCE, Case, needs

GRAMMAR = json.loads((SOURCE / "data/textmate/tdf.tmLanguage.json").read_text())["repository"]
SYNTAX = (SOURCE / "data/vim/syntax/tdf.vim").read_text().replace("\n      \\", "")
# Writes the file type, and for each line the syntax group of each byte.
DUMP = """
    let Group = {l, c -> synIDattr(synID(l, c, 1), 'name')}
    let Groups = {l -> map(range(1, len(getline(l))), {_, c -> g:Group(l, c)})}
    let groups = map(range(1, line('$')), {_, l -> g:Groups(l)})
    call writefile([json_encode([&filetype, groups, v:errmsg])], 'dump.json')
    quit!
"""
UNCOLOURED = re.compile(r"|tdf(\w*Value|Before\w+|Arguments|\w*Constants|Colon|Comma)")


def grammar_words(*rules):
    patterns = [GRAMMAR[rule].get("match") or GRAMMAR[rule]["begin"] for rule in rules]
    return {word for p in patterns for word in re.search(r"\(([\w|-]+)\)", p)[1].split("|")}


def syntax_words(*groups):
    lists = re.findall(rf"s:Keywords\('tdf(?:{'|'.join(groups)})', \S+\s+'(.*?)'", SYNTAX)
    return set(" ".join(lists).split())


class EditorCase(Case):
    def vim(self, name):
        self.write("dump.vim", DUMP)
        self.write("vimrc", f"set rtp={SOURCE}/data/vim,$VIMRUNTIME\nfiletype plugin on\nsyntax on")
        self.run_program("vim", "-Nnes", "-i", "NONE", "-u", "vimrc", name, "-S", "dump.vim")
        filetype, groups, error = json.loads((self.dir / "dump.json").read_text())
        self.assertEqual(error, "")
        return filetype, groups

    def colours(self, *lines):
        """For each line, its coloured runs as 'Group:text'."""
        self.write("m.tdf", "\n".join(["Executable=m", *lines]).encode())
        result = []
        for line, groups in zip(lines, self.vim("m.tdf")[1][1:]):
            runs = itertools.groupby(zip(groups, line), key=lambda pair: pair[0])
            runs = [(group, "".join(c for _, c in run)) for group, run in runs]
            result.append([f"{g[3:]}:{text}" for g, text in runs if not UNCOLOURED.fullmatch(g)])
        return result


@needs("vim")
class VimTest(EditorCase):
    def test_the_content_decides_the_file_type(self):
        self.write("ours.tdf", b"\xef\xbb\xbf// m\r\n  executable = m\r\n")
        self.write("altera.tdf", "SUBDESIGN gate (a : INPUT;)\n")
        types = [self.vim(name)[0] for name in ("ours.tdf", "altera.tdf", "new.tdf")]
        self.assertEqual(types, ["tdf", "ahdl", "tdf"])

    def test_each_part_has_its_colour(self):
        cases = {
            "DATFileName=a/b2.dat // c": "Header:DATFileName|Comment:// c",
            "  defaults noenv LEVEL = 3": "Declaration:defaults|Field:noenv|Field:LEVEL|Number:3",
            "Enum=State Values=test, ip:-1,b2:0x1F": "Declaration:Enum|TypeName:State|Field:Values|"
            "Constant:test|Constant:ip|Number:-1|Constant:b2|Number:0x1F",
            "TraceExit-Exception=T Group=Stack,key;": "Kind:TraceExit-Exception|Macro:T|"
            "Field:Group",
            "TraceSpan=T Args=key:key, to:State,n:bytes-per-second:SECRET Test": "Kind:TraceSpan|"
            "Macro:T|Field:Args|Type:key|TypeName:State|Type:bytes-per-second|Type:SECRET|"
            "Field:Test",
            r'TraceMem=T Template="%%d \"%-4.*s//\\" Env': "Kind:TraceMem|Macro:T|Field:Template|"
            r'Template:"|Escape:%%|Template:d |Escape:\"|Specifier:%-4.*s|Template://|Escape:\\|'
            'Template:"|Field:Env',
            r'TraceAssert=A Assert="P1 % 2 == \"" Env': "Kind:TraceAssert|Macro:A|Field:Assert|"
            r'String:"P1 % 2 == \""|Field:Env',
            r'TraceMem=T Template="\q%D 5%" Env': "Kind:TraceMem|Macro:T|Field:Template|"
            r'Template:"|BadEscape:\q|BadSpecifier:%D|Template: 5|BadSpecifier:%|Template:"|'
            "Field:Env",
            'TraceMem=T Template="open': 'Kind:TraceMem|Macro:T|Field:Template|Template:"open',
            "Trace=T Levle=3 Enum": "StrayWord:Trace|StrayWord:Levle|Number:3|StrayWord:Enum",
            "NoEnv": "StrayWord:NoEnv",
            "Flags=F Values=a, // b": "Declaration:Flags|TypeName:F|Field:Values|Constant:a|"
            "ListComment:// b",
            "": "",
            "    enum:4,": "Constant:enum|Number:4",
            "    c": "Constant:c",
            "    d": "StrayWord:d",
        }
        found = ["|".join(runs) for runs in self.colours(*cases)]
        self.assertEqual(dict(zip(cases, found)), cases)


class InStepTest(EditorCase):
    """tdfc's words are found by trying every word of the sources that could hold a keyword."""

    def candidates(self):
        files = [*SOURCE.glob("src/front/tdf_*.c"), SOURCE / "src/catalog/types.c"]
        texts = [path.read_text() for path in files]
        return {word for text in texts for word in re.findall(r'"([A-Za-z][\w-]*)"', text)}

    def accepted(self, line, words, checks):
        """The words that, put into `line`, draw none of the checks."""
        words = sorted(words)
        for index, word in enumerate(words):
            self.write(f"{index}.tdf", f"Executable=m{index}\n{line.replace('@', word)}\n")
        files = [f"{index}.tdf" for index in range(len(words))]
        messages = self.tdfc("check", *files, status=None).stderr
        refused = {int(i) for i in re.findall(rf"(?m)^(\d+)\.tdf:2:.*\[(?:{checks})\]$", messages)}
        return {word for index, word in enumerate(words) if index not in refused}

    def assert_same_words(self, in_vim, in_grammar, *lines, checks="unknown-keyword"):
        self.assertEqual(in_vim, in_grammar)
        words = self.candidates() | in_vim
        known = {word.lower() for line in lines for word in self.accepted(line, words, checks)}
        self.assertEqual({word.lower() for word in in_vim}, known)

    def test_statements(self):
        in_vim = syntax_words("Kind", "Header", "Declaration")
        self.assert_same_words(in_vim, grammar_words("kind", "header", "declaration"), "@=x")

    def test_fields(self):
        in_grammar = grammar_words("field", "template", "arguments", "constants")
        self.assert_same_words(syntax_words("Field"), in_grammar, "TraceEvent=T @=x", "Enum=E @=x")

    def test_types(self):
        in_vim = set(re.search(r"keyword tdfType contained (.*)", SYNTAX)[1].split())
        line = 'TraceEvent=T Args=a:@ Template="%d"'
        self.assert_same_words(in_vim, grammar_words("type"), line, checks="unknown-type")

    @needs("vim")
    def test_specifiers(self):
        lengths = ["", "hh", "h", "l", "ll", "L", "j", "z", "t", "P", "q"]
        letters = [chr(c) for c in range(ord("A"), ord("z") + 1) if chr(c).isalpha()]
        specifiers = [f"%{length}{letter}" for length in lengths for letter in letters]
        specifiers += ["%-+ #08.3d", "%*.*f", "%.s", "%1$d", "%'d", "%5-d", "%**d"]
        lines = [f'TraceEvent=T{i} Template="{text}"' for i, text in enumerate(specifiers)]
        known = self.accepted('TraceEvent=T Template="@"', specifiers, "bad-specifier")
        coloured = zip(specifiers, self.colours(*lines))
        self.assertEqual({text for text, runs in coloured if f"Specifier:{text}" in runs}, known)
        pattern = GRAMMAR["specifier"]["match"]
        self.assertEqual({text for text in specifiers if re.fullmatch(pattern, text)}, known)


if __name__ == "__main__":
    unittest.main()
