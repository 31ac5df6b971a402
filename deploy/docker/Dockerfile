# From the top of a checkout: docker build -f deploy/docker/Dockerfile --build-arg VERSION=v1.2.3 -t plangate .
# Add --build-arg ENGINE=terraform if Terraform wrote your lock files.
# Debian has none of these programs. Each of conda-forge's is one file, which needs at most the C library.
FROM condaforge/miniforge3 AS tools
ARG ENGINE=tofu
ARG TOFU_VERSION=1.11.5
ARG TERRAFORM_VERSION=1.15.5
ARG TERRAGRUNT_VERSION=1.0.6
# Terragrunt's package brings a Terraform, which must stay behind: plangate would prefer it to OpenTofu.
RUN case "$ENGINE" in \
        tofu) package="opentofu=$TOFU_VERSION" ;; \
        terraform) package="terraform=$TERRAFORM_VERSION" ;; \
        *) echo "ENGINE must be tofu or terraform, not $ENGINE" >&2; exit 1 ;; \
    esac \
    && conda create --yes --prefix /opt/tools --override-channels --channel conda-forge "$package" "terragrunt=$TERRAGRUNT_VERSION" \
    && mkdir /opt/chosen \
    && cp "/opt/tools/bin/$ENGINE" /opt/tools/bin/terragrunt /opt/chosen/

FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=${VERSION}" -o /plangate ./cmd/plangate

FROM debian:trixie-slim
# ssh refuses to run for a user who is not in /etc/passwd. A new volume takes its owner from the folder that it covers.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ansible-core ca-certificates curl git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/plangate-home --no-create-home plangate \
    && install -d -o plangate -g plangate -m 0700 /var/lib/plangate /var/lib/plangate-home
COPY --from=tools /opt/chosen/ /usr/local/bin/
COPY --from=build /plangate /usr/local/bin/

USER 10001
WORKDIR /var/lib/plangate-home
ENV PLANGATE_CONFIG=/etc/plangate/plangate.yaml
EXPOSE 8080
# tini reaps what ssh and providers leave behind. It must signal plangate alone, so no -g:
# a second signal makes Terraform exit without saving state.
ENTRYPOINT ["tini", "--", "plangate"]
CMD ["serve"]
