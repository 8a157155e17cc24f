# Replays the cases in cases/ when a pull request changes the rules. Copy it to .github/workflows/.
# It needs the secret ANTHROPIC_API_KEY, and the variable MEMORY_LOOP_SOURCE: git+URL@TAG of memory-loop.
name: replay

on:
  pull_request:
    paths: ["**/CLAUDE.md", "**/AGENTS.md", ".claude/rules/**", "cases/**"]

permissions:
  contents: read

jobs:
  replay:
    # A case can name any command, so a stranger's must never run beside your key.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: npm install --global @anthropic-ai/claude-code@2.1.358
      - run: pipx install "$SOURCE"
        env:
          SOURCE: ${{ vars.MEMORY_LOOP_SOURCE }}
      - run: memory-loop replay check cases --junit replay.xml --jobs 4 --max-cost 5
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: replay
          path: replay.xml
