- id: test-first
  lesson: before you commit
  when: {invokes: git commit}
  after: {invokes: pnpm test}
- id: no-console
  lesson: console.log
  when: {edits: 'src/**'}
  never: {writes: 'console\.log'}
- id: old-migrations
  lesson: migration
  when: {edits: 'migrations/**'}
  never: {edits: 'migrations/0001*'}
