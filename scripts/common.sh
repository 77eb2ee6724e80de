# What the scripts that run tests share. They source it from the repository's root.

# Each commit meets other pairs of fault and queue, and the same ones every time. A copy without git has seed 1.
export DRILL_SEED=${DRILL_SEED:-$((16#$(git rev-parse --short=7 HEAD 2>/dev/null || echo 1)))}

# stage NAME COMMAND… runs the command. When the script ends, well or not, it prints how long each stage took.
stage() {
  trap print_stages EXIT
  stage_names+=("$1") stage_starts+=("$SECONDS")
  echo "== $1"
  "${@:2}"
}

print_stages() {
  local i starts=("${stage_starts[@]}" "$SECONDS")
  echo
  for i in "${!stage_names[@]}"; do
    printf '%5d s  %s\n' $((starts[i + 1] - starts[i])) "${stage_names[i]}"
  done
  printf '%5d s  in all, with DRILL_SEED=%s\n' "$SECONDS" "$DRILL_SEED"
}
