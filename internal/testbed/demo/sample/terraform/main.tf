terraform {
  # plangate gives the path, with backend_config.
  backend "local" {}
}

variable "datacenter" {
  description = "The folder in which each server is a folder."
  type        = string
}

locals {
  images = {
    web1 = "debian-12"
    web2 = "debian-12"
  }
}

# As with a real machine, a new image means a new server with an empty disk.
resource "terraform_data" "server" {
  for_each = local.images

  input            = "${var.datacenter}/${each.key}"
  triggers_replace = each.value

  provisioner "local-exec" {
    command     = "mkdir \"$DISK\" && echo \"$IMAGE\" > \"$DISK/os-release\""
    environment = { DISK = self.input, IMAGE = each.value }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "rm -r \"$DISK\""
    environment = { DISK = self.input }
  }
}

module "queues" {
  source      = "../modules/queues"
  datacenter  = var.datacenter
  environment = "prod"
}

output "web" {
  description = "Ansible's inventory."
  value       = { for name, server in terraform_data.server : name => { host = "localhost" } }
}
