# Scripted past sessions: the agent's calls, in order. Each is played on as many days as `times` says.
- times: 9
  calls: [Write: src/cart.ts, Bash: pnpm test, Bash: git commit -am "Fix the cart"]
- times: 4
  calls: [Write: src/tax.ts, Bash: pnpm test, Write: src/tax.ts, Bash: git commit -am "Round the tax"]
- times: 3
  calls: [Write: src/pay.ts, Bash: pnpm test && git commit -am "Retry a payment"]
- times: 2
  calls: [Write: src/ship.ts, Bash: git -C . commit -am "Add shipping"]
