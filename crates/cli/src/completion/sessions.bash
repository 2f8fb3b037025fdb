
# Whether the word at the cursor names a session.
_sidx_wants_session() {
    local at word wants=1 is_value=
    for ((at = 1; at < COMP_CWORD; at++)); do
        word=${COMP_WORDS[at]}
        if [[ $is_value ]]; then
            # bash makes three words of --option=value.
            [[ $word == = ]] || is_value=
        elif [[ " @OPTIONS@ " == *" $word "* ]]; then
            is_value=$word
        elif [[ $word != -* ]]; then
            [[ " @COMMANDS@ " == *" $word "* ]] && wants=0 || wants=1
        fi
    done
    [[ $is_value == --exclude-session || (! $is_value && $wants == 0) ]]
}

_sidx_with_sessions() {
    local id
    if [[ $2 == -* ]] || ! _sidx_wants_session; then
        _sidx "$@"
        return
    fi
    COMPREPLY=()
    # An id comes from a transcript, so it is quoted, and never given to compgen to expand.
    while read -r id; do
        [[ $id == "$2"* ]] && printf -v id %q "$id" && COMPREPLY+=("$id")
    done < <(sidx list --no-refresh --limit 0 2>/dev/null | cut -f 1)
}

complete -F _sidx_with_sessions -o bashdefault -o default sidx
# The latest session comes first, where bash is new enough to keep the order.
complete -F _sidx_with_sessions -o bashdefault -o default -o nosort sidx 2>/dev/null || true
