
# Whether the word at the cursor names a session.
function __fish_sidx_wants_session
    set -l wants 1
    set -l option
    for word in (commandline -opc)[2..-1]
        if test -n "$option"
            set option
        else if contains -- $word @OPTIONS@
            set option $word
        else if not string match -q -- '-*' $word
            contains -- $word @COMMANDS@
            set wants $status
        end
    end
    test -z "$option"; and return $wants
end

function __fish_sidx_sessions
    sidx list --no-refresh --limit 0 2>/dev/null | cut -f 1,6
end

complete -c sidx -n __fish_sidx_wants_session -f -k -a '(__fish_sidx_sessions)'
complete -c sidx -l exclude-session -x -k -a '(__fish_sidx_sessions)'
