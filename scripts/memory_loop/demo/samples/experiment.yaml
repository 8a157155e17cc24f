# The demo adds the scripted agent.
name: service ports (scripted agent, not a model)
repeats: 4
tasks:
  - {id: told, prompt: 'web is on 4817. Which port is web on?', checks: [equals: 4817]}
  - {id: asked, prompt: 'Which port do I open for web?', checks: [equals: 4817], uses: [contains: 4817]}
  - {id: misled, prompt: 'What is the default port for HTTP?', checks: [equals: 80]}
learning: [told]
scenarios:
  exact_replay: [told]
  related_transfer: [asked]
  negative_transfer: [misled]
