accounts: []
accounts_groups: [operators]
accounts_shell: /bin/bash
