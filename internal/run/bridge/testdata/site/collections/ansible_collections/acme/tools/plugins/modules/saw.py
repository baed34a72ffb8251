from ansible.module_utils.basic import AnsibleModule

from ..module_utils.blade import TEETH

AnsibleModule({}).exit_json(teeth=TEETH)
