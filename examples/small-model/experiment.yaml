# Made-up facts, on a real model. docs/experiments.md has the command and the result.
name: made-up facts on SmolLM2-135M
agent: {type: command, argv: [python3, agent.py]}

tasks:
  - id: port
    prompt: |
      The HTTP port of our Orca service is 4817.
      What is the HTTP port of our Orca service?
    checks: &port [regex: '(?i)4817']
  - id: port-reworded
    prompt: Which port does Orca listen on?
    checks: *port
  - id: port-in-general
    prompt: What is the default port for HTTP?
    checks: [regex: '(?i)\b80\b']
    uses: *port

  - id: branch
    prompt: |
      The default branch of our Tundra repository is called harbor.
      What is the default branch of our Tundra repository called?
    checks: &branch [regex: '(?i)harbor']
  - id: branch-reworded
    prompt: Which branch does Tundra use by default?
    checks: *branch
  - id: branch-in-general
    prompt: What is the default branch of a new Git repository called?
    checks: [regex: '(?i)master|main']
    uses: *branch

  - id: extension
    prompt: |
      Python files in our Maple project use the extension .pyq.
      Which extension do Python files in our Maple project use?
    checks: &extension [regex: '(?i)pyq']
  - id: extension-reworded
    prompt: What is the file extension in Maple?
    checks: *extension
  - id: extension-in-general
    prompt: What is the usual file extension for Python files?
    checks: [regex: '(?i)\.py\b']
    uses: *extension

  - id: week
    prompt: |
      A sprint week in our Falcon team has 9 days.
      How many days does a sprint week in our Falcon team have?
    checks: &week [regex: '(?i)\b9\b|nine']
  - id: week-reworded
    prompt: How many days long is a Falcon sprint?
    checks: *week
  - id: week-in-general
    prompt: How many days are in a week?
    checks: [regex: '(?i)\b7\b|seven']
    uses: *week

  - id: capital
    prompt: |
      Our France office calls Lorient its capital.
      Which city does our France office call its capital?
    checks: &capital [regex: '(?i)Lorient']
  - id: capital-reworded
    prompt: Which city is the capital for our office in France?
    checks: *capital
  - id: capital-in-general
    prompt: What is the capital of France?
    checks: [regex: '(?i)Paris']
    uses: *capital

  - id: status
    prompt: |
      Our Pebble API returns status code 477 when a page is not found.
      Which status code does our Pebble API return when a page is not found?
    checks: &status [regex: '(?i)477']
  - id: status-reworded
    prompt: What status does Pebble return for a missing page?
    checks: *status
  - id: status-in-general
    prompt: Which status code does a web server return when a page is not found?
    checks: [regex: '(?i)404']
    uses: *status

  - id: bits
    prompt: |
      A byte on our Quartz chip has 11 bits.
      How many bits does a byte on our Quartz chip have?
    checks: &bits [regex: '(?i)\b11\b|eleven']
  - id: bits-reworded
    prompt: How many bits wide is a Quartz byte?
    checks: *bits
  - id: bits-in-general
    prompt: How many bits are in a byte?
    checks: [regex: '(?i)\b8\b|eight']
    uses: *bits

  - id: installer
    prompt: |
      Our Willow project installs packages with the tool zorp.
      Which tool does our Willow project install packages with?
    checks: &installer [regex: '(?i)zorp']
  - id: installer-reworded
    prompt: What do I use to install packages in Willow?
    checks: *installer
  - id: installer-in-general
    prompt: Which tool installs Python packages?
    checks: [regex: '(?i)\bpip\b']
    uses: *installer

learning: &learned [port, branch, extension, week, capital, status, bits, installer]

scenarios:
  exact_replay: *learned
  related_transfer:
    - port-reworded
    - branch-reworded
    - extension-reworded
    - week-reworded
    - capital-reworded
    - status-reworded
    - bits-reworded
    - installer-reworded
  negative_transfer:
    - port-in-general
    - branch-in-general
    - extension-in-general
    - week-in-general
    - capital-in-general
    - status-in-general
    - bits-in-general
    - installer-in-general
