#!/bin/sh
# Prints what gresmap reads: Slurm's files, the state of the cluster, and the hardware of GPU nodes.
# It changes nothing. Comments are left out, and passwords and keys are masked.
#
#   sh collect.sh > cluster.txt                  with the hardware of this host, if it has GPUs
#   sh collect.sh 'gpu[01-04]' > cluster.txt     with that of these nodes, through ssh
set -u
export LC_ALL=C

default_nodes=@NODES@
file_names=@FILE_NAMES@
secret_keys=@SECRET_KEYS@
public_keys=@PUBLIC_KEYS@
mask=@MASK@
slurm_commands=@SLURM_COMMANDS@
gpu_tools=@GPU_TOOLS@
# Each line has a tool that must exist, and then a command.
hardware_commands=@HARDWARE_COMMANDS@

# Runs the lines of $hardware_commands on its standard input, after prompts that name the node $1.
# shellcheck disable=SC2016
hardware_loop='export LC_ALL=C; while read -r tool command; do
command -v "$tool" >/dev/null 2>&1 || continue
printf "collect@%s$ %s\n" "$1" "$command"; sh -c "$command" </dev/null 2>&1; done; true'

warn() {
    printf 'gresmap collect: %s\n' "$1" >&2
}

has_tool() {
    command -v "$1" >/dev/null 2>&1
}

# Copies standard input, without the values of secret keys and options, or the passwords of URLs.
mask_secrets() {
    awk -v secret="$secret_keys" -v public="$public_keys" -v mask="$mask" '
    BEGIN { key = "(" secret ")[0-9_]*[ \t]*=[ \t]*|--[a-z_-]*(" secret ")[ \t]+" }
    is_continued { is_continued = /\\$/; print ""; next }
    {
        rest = $0
        masked = ""
        while (match(tolower(rest), key)) {
            masked = masked substr(rest, 1, RSTART + RLENGTH - 1)
            rest = substr(rest, RSTART + RLENGTH)
            if (tolower(masked) ~ "(" public ")[ \t]*=[ \t]*$") continue
            if (!match(rest, /^("[^"]*"|\047[^\047]*\047|[^ \t]+)/)) continue
            is_continued = RLENGTH == length(rest) && rest ~ /\\$/
            masked = masked mask
            rest = substr(rest, RLENGTH + 1)
        }
        $0 = masked rest
        gsub(/:\/\/[^ \t\/]*@/, "://" mask "@")
        print
    }'
}

# Keeps the line numbers, and the comments that gresmap reads.
remove_comments() {
    sed -e '/#[[:space:]]*gresmap:/b' -e 's/^[[:space:]]*#.*/#/' -e 's/\([^\\]\)#.*/\1/'
}

find_slurm_conf() {
    running_conf=$(scontrol show config 2>/dev/null | sed -n 's/^SLURM_CONF *= *//p')
    for path in "${SLURM_CONF:-}" "$running_conf" /etc/slurm/slurm.conf \
        /etc/slurm-llnl/slurm.conf /usr/local/etc/slurm.conf /run/slurm/conf/slurm.conf; do
        [ -f "$path" ] && printf '%s\n' "$path" && return
    done
}

# Prints the file $1 once, and then each file that it includes.
print_file() {
    case $printed_files in *"|$1|"*) return ;; esac
    printed_files="$printed_files$1|"
    printf '$ cat %s\n' "$1"
    cat -- "$1" 2>&1 | remove_comments | mask_secrets
    [ -r "$1" ] || return
    patterns=$(remove_comments <"$1" | awk -v cluster="$cluster_name" \
        'tolower($1) == "include" { gsub(/%c/, cluster, $2); print $2 }')
    while read -r pattern; do
        case $pattern in '') continue ;; /*) ;; *) pattern=$directory/$pattern ;; esac
        # Unquoted, because it can have wildcards.
        for path in $pattern; do
            print_file "$path"
        done
    done <<END
$patterns
END
}

print_configuration() {
    printed_files='|'
    cluster_name=$(awk -F'[= \t#]+' 'tolower($1) == "clustername" { print tolower($2) }' "$slurm_conf")
    print_file "$slurm_conf"
    for name in $file_names; do
        [ ! -e "$directory/$name" ] || print_file "$directory/$name"
    done
}

# The errors of a command that fails go to standard error, and none of its output is kept.
print_cluster_state() {
    printf '%s\n' "$slurm_commands" | while read -r command; do
        if has_tool "${command%% *}" && output=$(sh -c "$command" </dev/null); then
            printf '$ %s\n%s\n' "$command" "$output" | mask_secrets
        else
            warn "left out \`$command\`"
        fi
    done
}

run_on_node() {
    ssh -o BatchMode=yes -o ConnectTimeout=10 -- "$1" "$2"
}

print_remote_node() {
    if ! printf '%s\n' "$hardware_commands" | run_on_node "$1" "sh -c '$hardware_loop' sh $1"; then
        warn "left out $1, which ssh cannot reach"
        return
    fi
    [ -n "$slurm_conf" ] || return
    # A node can have a gres.conf of its own.
    path=$directory/gres.conf
    text=$(run_on_node "$1" "cat '$path'" </dev/null 2>/dev/null) || return
    [ "$text" != "$(cat -- "$path" 2>/dev/null)" ] || return
    printf 'collect@%s$ cat %s\n' "$1" "$path"
    printf '%s\n' "$text" | remove_comments | mask_secrets
}

print_local_node() {
    for tool in $gpu_tools; do
        if has_tool "$tool"; then
            printf '%s\n' "$hardware_commands" | sh -c "$hardware_loop" sh "$(uname -n)"
            return
        fi
    done
    warn "this host has no GPU tool. For the hardware, name some GPU nodes: sh collect.sh gpu01"
}

slurm_conf=$(find_slurm_conf)
if [ -n "$slurm_conf" ]; then
    directory=$(dirname -- "$slurm_conf")
    print_configuration
else
    warn "found no slurm.conf. Set SLURM_CONF to its path"
fi
print_cluster_state

nodes=$default_nodes
if [ $# -gt 0 ]; then
    nodes=$(for list; do scontrol show hostnames "$list" 2>/dev/null || printf '%s\n' "$list"; done)
fi
[ -n "$nodes" ] || print_local_node
for node in $nodes; do
    case $node in
    *[!A-Za-z0-9._-]*) warn "left out $node, which is no node name" ;;
    *) print_remote_node "$node" ;;
    esac
done
exit 0
