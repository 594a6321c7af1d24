<InitiateMultipartUploadResult><Key/><UploadId>abc.def</UploadId></InitiateMultipartUploadResult>
