# In the order of HABITS.md. The demo adds each one's source_ref.
- id: pnpm
  concept: One package manager
  model_answer: Use pnpm, since another tool would write a second lock file.
  cue: You need a new dependency. What do you type, and why?
- id: idempotent
  concept: Retries need idempotency
  model_answer: Make a second run harmless first, since the first may have succeeded.
  cue: A billing job sometimes times out. What comes before retrying it?
- id: utc
  concept: 시간 저장
  model_answer: UTC로 저장한다. 현지 시간은 겹치거나 빈다.
  cue: 두 나라의 주문 시각을 한 테이블에 어떻게 넣을까?
- id: revert
  concept: Shared history
  model_answer: Revert, since others have built on those commits.
  cue: A bad commit is on the branch that everyone pulled. What now?
