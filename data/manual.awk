# Prints the Markdown source of the man page `page`, rearranged as lowdown wants it.
# `pages` and `sources` are parallel lists of paths, the sources being under `srcdir`.
# The page of the command is followed by the list of its options, and says what each other
# page is for.

function base_name(path)
{
    sub(/.*\//, "", path)
    return path
}

# man/tdf.5 is **tdf**(5).
function reference(path,    parts)
{
    split(base_name(path), parts, ".")
    return "**" parts[1] "**(" parts[2] ")"
}

# A link to another source becomes a reference. Other links within the project keep their text.
function resolve_links(line,    done, link, text, target)
{
    while (match(line, /\[[^][]+\]\([^():]*(\.md|#)[^():]*\)/)) {
        done = done substr(line, 1, RSTART - 1)
        link = substr(line, RSTART + 1, RLENGTH - 2)
        line = substr(line, RSTART + RLENGTH)
        text = substr(link, 1, index(link, "](") - 1)
        target = substr(link, length(text) + 3)
        sub(/#.*/, "", target)
        if (!(target in page_of))
            done = done text
        else if (text == target || index(reference(page_of[target]), "**" name_in(text) "**") == 1)
            done = done reference(page_of[target])
        else
            done = done text " in " reference(page_of[target])
    }
    return done line
}

function name_in(text)
{
    sub(/\([0-9]\)/, "", text)
    gsub(/[`*]/, "", text)
    return text
}

function summary_in(path,    line)
{
    getline line <path
    close(path)
    return substr(line, index(line, " - ") + 3)
}

BEGIN {
    is_command = base_name(page) == "tdfc.1"
    count = split(pages, page_list)
    split(sources, source_list)
    for (i = 1; i <= count; i++) {
        page_of[base_name(source_list[i])] = page_list[i]
        source = srcdir "/" source_list[i]
        if (base_name(page_list[i]) == base_name(page))
            ARGV[ARGC++] = source
        else if (is_command)
            others = others reference(page_list[i]) "\n: " summary_in(source) "\n\n"
        else
            others = others (others ? ", " : "") reference(page_list[i])
    }
    if (is_command)
        ARGV[ARGC++] = srcdir "/docs/options.md"
    split(base_name(page), title, ".")
    printf "title: %s\nsection: %s\n\n", toupper(title[1]), title[2]
}

NR == 1 {
    if (!/^# .+ - ./) {
        print FILENAME ":1: error: expected '# NAME - summary'" >"/dev/stderr"
        exit 1
    }
    print "# NAME\n\n" title[1] substr($0, index($0, " - ")) "\n"
    next
}

NF && !past_name++ && !/^## / { print "# DESCRIPTION\n" }
/^ *```/ { in_code = !in_code }
in_code { print; next }
/^<!--.*-->$/ { next }
/^## / { print toupper(substr($0, 2)); has_see_also += toupper($0) == "## SEE ALSO"; next }
/^###+ / { print substr($0, 2); next }
FILENAME ~ /options\.md$/ && /^- `/ {
    end = index($0, "`: ")
    print substr($0, 3, end - 2) "\n: " substr($0, end + 3) "\n"
    next
}
{ print resolve_links($0) }

END {
    if (!has_see_also)
        print "\n# SEE ALSO\n\n" others
}
