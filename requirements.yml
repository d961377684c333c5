---
# The collection uses ansible.builtin only.
collections: []
