---
vfio_state: present
vfio_devices: []
vfio_nics: []
vfio_unsafe_noiommu: false
