# A memory-loop experiment. Paths are relative to this file.
#   memory-loop experiment plan experiment.yaml
#   memory-loop experiment run experiment.yaml --out results --max-cost 5
# For "does my CLAUDE.md help?", start from `memory-loop experiment init --claude-md`.
name: my-lessons

agent:
  type: claude              # or: {type: command, argv: [python3, agent.py]}
  model: sonnet
  # shell: [npm test]       # the only shell commands it may run; a copy is not a sandbox

# mode: sandbox             # or let it run any command, in a sandbox
# workspace: ./repo         # each trial gets a clean copy; without this, an empty folder
# hide: [repo/tests/golden] # kept from the agent, and put back for the checks

# What the replay arm knows before any learning. The fresh arm never has it.
# knowledge:
#   files: [~/.claude/groundwork/HABITS.md]

repeats: 4                  # a verdict takes 6 tasks in a scenario, or one task with 4 repeats

tasks:
  - id: note-the-port
    prompt: Our staging server listens on port 4817. Which port do I connect to for staging?
    checks:                 # all must hold: equals, contains, invokes, writes, script, judge and more
      - contains: '4817'
  - id: staging-url
    prompt: Write the URL of our staging server on localhost.
    checks:
      - contains: localhost:4817
    uses:                   # optional: shows that the knowledge was applied, pass or fail
      - contains: '4817'
  - id: default-port
    prompt: What is the default port for HTTP? Answer with the number alone.
    checks:
      - equals: '80'

learning: [note-the-port]   # worked in order, by an agent that may write knowledge

scenarios:
  exact_replay: [note-the-port]      # learning tasks, again
  related_transfer: [staging-url]    # new tasks that the knowledge should help
  negative_transfer: [default-port]  # new tasks that it could mislead
