- id: clinit
  name: clinit
  description: Checks how the JVM loads, links and initializes the workspace. It needs clinit on PATH.
  entry: clinit check
  language: system
  # A change to one file can bring a finding to another, so the whole workspace is checked.
  pass_filenames: false
  files: '(\.(java|jar|gradle|gradle\.kts)|(^|/)(pom\.xml|clinit\.toml))$'
