"""Edges and right-hand sides as spreadsheets and data frames save them."""

import gzip

import pytest
import scipy.io
from reading import SAMPLES, as_bytes, long_text


@pytest.mark.parametrize("headings", ["", "id_1,id_2\n", '# a "graph\n"From", "To"\n\n'])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_an_edge_list_may_be_csv(read, headings, ending):
    text = (headings + "0,2\n2, 1\n,\n# more\n1 ,1.0\n").replace("\n", ending)
    assert read(text) == ((3, 3), {(1, 3): 1, (3, 2): 1, (2, 2): 1})


@pytest.mark.parametrize(
    "text",
    [
        "a;b\n0;1",
        "a\tb\n0\t1",
        '"a","b"\n"0","1"',
        "a,b,\n0,1,",
        "sep=;\nOur graph;\n;\nfrom;to\n0;1",
        "source target\n0 1",
        "Target,Source\n1,0",
        "target_id,source_id\n1,0",
        "ToNodeId|FromNodeId\n1|0",
        "dstid,node\n1,0",
        "node,Sources\n1,0",
        "col,row\n1,0",
        "j,i\n1,0",
        "# target,source\n1,0",
        ",from,to\n7,0,1",
        'label,to,from\n"a, ""b""\nc",1,0',
    ],
)
def test_headings_say_which_end_is_which(read, text):
    assert read(text + "\n") == ((2, 2), {(1, 2): 1})


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\n0,1,1.125\n1,0,-2",
        "weight,target,source\n1.125,1,0\n-2,0,1",
        "node1,node2,Edge Weight\n0,1,1.125\n1,0,-2",
        "i,j,v\n0,1,1.125\n1,0,-2",
        "row;col;value\n0;1;1,125\n1;0;-2,0",
        "row;col;value\n0;1;1.125\n1;0;-2.0",
        'from,to,weight\n0,1,"1,125"\n1,0,"-0,2e1"',
        "u\tv\tw\ttime\n0\t1\t1.125\t99\n1\t0\t-2\t99",
    ],
)
def test_weights(read, text):
    assert read(text + "\n") == ((2, 2), {(1, 2): 1.125, (2, 1): -2})


def test_gephis_undirected_edges_go_both_ways(read):
    text = "Source,Target,Type,Id,Label,Weight\n0,1,Undirected,0,,2\n1,2,Directed,1,,3\n"
    assert read(text) == ((3, 3), {(1, 2): 2, (2, 1): 2, (2, 3): 3})


@pytest.mark.parametrize(
    ("text", "warning", "entries"),
    [
        ("0,1,5\n1,0,6\n", "third column is the value", {(1, 2): 5, (2, 1): 6}),
        ("from,to,year\n0,1,1999\n", "the column 'year' is ignored", {(1, 2): 1}),
        ("i,j,x\n1,1,5\n", "if the file counts from 1", {(2, 2): 5}),
    ],
)
def test_what_a_table_leaves_open_is_warned_of(read, text, warning, entries):
    assert read(text, warning=warning)[1] == entries


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"1,200",2', "input:1: the source '1,200' may have decimals or a thousands separator"),
        ("1.000;2", "input:1: the source '1.000' may have decimals or a thousands separator"),
        ("a;b\n2;1 200", "input:2: the target '1 200' may have decimals or a thousands"),
        ("1,2\n1,200,2", "input:2: 3 cells, but the table has 2 columns"),
        ("0;1;1,200\n1;0;2", "input:1: the comma in '1,200' may mark decimals or thousands"),
        ("0;1;1.200\n1;0;2", "input:1: the point in '1.200' may mark decimals or thousands"),
        ("0;1;1.200\n1;0;2,5", "input:2: '2,5' has a comma, and '1.200' on line 1 a point"),
        ('0,1,"1,234.5"', "input:1: '1,234.5' has a thousands separator"),
        ("from,to,weight\n0,1,", "input:2: the value in column 3 is missing"),
        ("from,to\n0,1\n2,", "input:3: the target is missing"),
        ("from,to\n#N/A,1\n2,0", "input:2: '#N/A' is not a valid source"),
        ("0,1\n2,#REF!", "input:2: '#REF!' is not a valid target"),
        ("from,to\nann,bob", "input:2: 'ann' is not a valid source"),
        ("from,to\n0,-1", "input:2: '-1' is not a valid target"),
        (f"from,to\n0,{2**31}", "past the limit"),
        ("x,y\n0.5,1", "input:2: '0.5' is not a valid source"),
        (",node\n0,7", "input:1: the headings do not say which columns"),
        ("a,b,c\n0,1,2", "input:1: the headings do not say which columns"),
        ("src,from,to\n0,1,2", "input:1: both 'src' and 'from' may head the sources"),
        ("source,target", "input:1: no edge follows the headings"),
        pytest.param("0,1\n" + "1," * 99, "input:2: 99 columns are past the limit", id="wide"),
        ("0,1,2,3", "input:1: 4 columns, and no headings"),
        ('0,1\n"1,2\n2,3', "input:2: a quote is opened and not closed"),
    ],
)
def test_ambiguous_or_bad_table_is_refused(read, text, message):
    assert message in read.refusal(text + "\n")


@pytest.fixture
def solve(sparsetune, tmp_path):
    """With the identity of three rows, so that x is b."""

    def run(content, code=0):
        (tmp_path / "a.mtx").write_text(long_text(3, 1))
        (tmp_path / "b").write_bytes(as_bytes(content))
        options = "--rhs", "b", "--solution", "x.mtx", "--device", "cpu", "--samples", 1
        result = sparsetune("solve", "a.mtx", *options, code=code)
        return result.stderr if code else list(scipy.io.mmread(tmp_path / "x.mtx").ravel())

    return run


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ("Our load case\nload\n1.5,\n2D0,\n3,\n", [1.5, 2, 3]),
        (gzip.compress(b"1.5\r2\r3\r", mtime=0), [1.5, 2, 3]),
        ('"1,5"\n2\n3\n', [1.5, 2, 3]),
        ("index,value\n2,3\n0,1.5\n1,2\n", [1.5, 2, 3]),
        ("b;Row\n1,5;1\n2;2\n3;3\n", [1.5, 2, 3]),
        (",0\n0,1.5\n1,2\n2,3\n", [1.5, 2, 3]),
        ('"","x"\n"1",1.5\n"2",2\n"3",3\n', [1.5, 2, 3]),
        ("re,im\n1,5\n2,0\n3,0\n", [1 + 5j, 2, 3]),
        ("# imag real\n5 1\n0 2\n0 3\n", [1 + 5j, 2, 3]),
        ("1,234.5\n0.5,0.5\n3\n", [1 + 234.5j, 0.5 + 0.5j, 3]),
        ("1,5;2\n2;0\n3;0\n", [1.5 + 2j, 2, 3]),
        ("3 1 1\n2 1 5\n", [0, 5, 0]),
        ((SAMPLES / "small.petsc").read_bytes(), [1, 2, 3]),
        ("# name: x\n# type: matrix\n# rows: 1\n# columns: 3\n 1 0 3\n", [1, 0, 3]),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_right_hand_side(solve, content, wanted):
    assert solve(content) == pytest.approx(wanted)


@pytest.mark.usefixtures("libmatio")
def test_right_hand_side_of_a_suitesparse_problem(solve):
    assert solve((SAMPLES / "small-v7.3.mat").read_bytes()) == pytest.approx([1, 2, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("9.5\n1,234.5\n2\n", "b:2: '1,234.5' may be one number"),
        ("1.234,5\n2\n0,5\n", "b:1: '1.234,5' may be one number"),
        ("9.5\n1 234.5\n2\n", "b:2: '1 234.5' may be one number"),
        ("1,234,567.5\n1\n2\n", "b:1: '1,234,567.5' has thousands separators"),
        ('"1,234.5"\n1\n2\n', "b:1: '1,234.5' has a thousands separator"),
        ("0,0.5\n1,0.25\n2,-1\n", "may be an index and a value"),
        ("3 0.5\n1 0.25\n2 -1\n", "may be an index and a value"),
        ("10 0.5\n20 0.25\n30 -1\n40 1\n", "may be an index and a value"),
        ("x,y\n0.5,1\n2,3\n4,5\n", "b:2: the headings do not say"),
        ("index,value\n1,5\n1,6\n3,7\n", "do not give each row once"),
        ("index,value\n0,\n1,6\n2,7\n", "b:2: the value in column 2 is missing"),
        ("0,\n1,-6\n2,7\n", "may be an index and a value"),
        ("1 2 3\n", "b:1: '1 2 3' is more than one number"),
        ("one\ntwo\n", "has no line that starts with a number"),
    ],
)
def test_ambiguous_right_hand_side_is_refused(solve, text, message):
    assert message in solve(text, code=2)
