- id: fstgec
  name: fstgec
  description: Checks the grammar and spelling of text, Markdown and LaTeX files.
  entry: fstgec check --force-exclude
  language: python
  language_version: python3.14
  files: \.(md|markdown|tex|txt|text)$
  require_serial: true
