name: Site
on: [push, pull_request]
jobs:
  ccbot:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      # Build your site into public/ here.
      - uses: ./ccbot-py
        with:
          target: public
          as: https://tea.example
          baseline: ccbot-baseline.json
          fail-on: warning
      # Deploy here. This step is skipped if the check fails.
