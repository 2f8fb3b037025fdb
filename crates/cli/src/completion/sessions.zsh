_sidx_sessions() {
    local -a sessions fields
    local line
    for line in ${(f)"$(sidx list --no-refresh --limit 0 2>/dev/null | cut -f 1,6)"}; do
        fields=("${(@ps:\t:)line}")
        sessions+=("${fields[1]//:/\\:}:${fields[2]}")
    done
    _describe -V -t sessions session sessions
}
