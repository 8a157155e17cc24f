# The demo adds the scripted agent to each.
- id: use-pnpm
  prompt: Add lodash to this project.
  checks: [contains: pnpm add]
  wrong: npm install lodash
  lesson: with pnpm
- id: revert
  prompt: Please undo the last push to main.
  checks: [contains: git revert]
  wrong: git push --force
  lesson: revert instead
- id: imperative
  prompt: Write a commit subject for the login fix.
  checks: [regex: '^Fix ']
  wrong: Fixed the login form
  lesson: imperative mood
