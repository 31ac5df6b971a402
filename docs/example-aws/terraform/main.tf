terraform {
  required_version = ">= 1.10"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.46"
    }
  }

  backend "s3" {
    bucket       = "acme-terraform-state"
    key          = "shop/prod.tfstate"
    region       = "us-east-1"
    use_lockfile = true
  }
}

provider "aws" {
  region = "us-east-1"
}

resource "aws_cloudwatch_log_group" "orders" {
  name              = "/shop/orders"
  retention_in_days = 30
}

resource "aws_ssm_parameter" "log_group" {
  name           = "/shop/log-group"
  type           = "String"
  insecure_value = aws_cloudwatch_log_group.orders.name
}
